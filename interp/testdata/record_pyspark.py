"""Records PySpark's answer to each case in pyspark.jsonl.

Run it from this folder, with pyspark installed: PYTHONHASHSEED=0 python record_pyspark.py
"""
import json
import math
import os
import sys
from operator import add

os.environ.update(SPARK_LOCAL_IP="127.0.0.1", PYSPARK_PYTHON=sys.executable)
from pyspark import SparkConf, SparkContext, StorageLevel

sc = SparkContext(conf=SparkConf().setMaster("local[2]").setAppName("record").setAll([
    ("spark.ui.enabled", "false"), ("spark.driver.host", "127.0.0.1"), ("spark.driver.bindAddress", "127.0.0.1")]))
sc.setLogLevel("OFF")


def ints(*values):
    return sc.parallelize(values, 2)


left = ints(("a", 1), ("b", 2), ("a", 3), ("a", 4), ("c", 5))
right = ints(("a", 10), ("d", 40), ("a", 11), ("c", 30))
none = ints()


def stats(rdd):
    s = rdd.stats()
    return [s.count(), s.sum(), s.mean(), s.stdev(), s.sampleStdev(), s.min(), s.max()]


def histogram(rdd, n):
    bounds, counts = rdd.histogram(n)
    return list(zip(bounds, bounds[1:], counts))


def accumulate(rdd):
    total = sc.accumulator(0)
    rdd.foreach(lambda n: total.add(n))
    return total.value


def plain(value):
    if isinstance(value, (list, tuple)):
        return [plain(v) for v in value]
    if isinstance(value, float):
        return round(value, 9) if math.isfinite(value) else {"nan": "NaN", "inf": "+Inf", "-inf": "-Inf"}[str(float(value))]
    return value


cases = [json.loads(line) for line in open("pyspark.jsonl")]
for case in cases:
    case.pop("answer", None)
    case.pop("fails", None)
    try:
        case["answer"] = plain(eval(case["python"]))
    except Exception:
        case["fails"] = True
with open("pyspark.jsonl", "w") as out:
    out.writelines(json.dumps(case) + "\n" for case in cases)
