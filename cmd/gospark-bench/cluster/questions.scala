// Times the questions of questions.gos in spark-shell, as RDDs and as DataFrames. See docs/cluster.md.

def race(name: String)(question: => Array[_]): Unit = {
  val runs = (1 to 7).map { _ =>
    val began = System.nanoTime()
    val answer = question
    ((System.nanoTime() - began) / 1e9, answer)
  }
  val warm = runs.drop(2).map(_._1).sorted
  println(f"$name: ${warm(warm.size / 2)}%.2f s ${runs.last._2.mkString(" ")}")
}

val data = sys.env("DATA")
spark.conf.set("spark.sql.shuffle.partitions", 4)

race("top clients, RDD") {
  sc.textFile(data + "/access.log").map(l => (l.substring(0, l.indexOf(' ')), 1)).reduceByKey(_ + _).top(3)(Ordering.by(_._2))
}

race("top clients, DataFrame") {
  spark.read.text(data + "/access.log").groupBy(substring_index($"value", " ", 1)).count().orderBy(desc("count")).head(3)
}

race("split-parse-sum, RDD") {
  sc.textFile(data + "/app.log").map { l => val f = l.split("\t"); (f(1), f(3).toLong) }.reduceByKey(_ + _).top(3)(Ordering.by(_._2))
}

race("split-parse-sum, DataFrame") {
  spark.read.option("sep", "\t").schema("level string, service string, time string, latency long, message string").csv(data + "/app.log").groupBy("service").agg(sum("latency").as("n")).orderBy(desc("n")).head(3)
}
