package gospark;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.util.Iterator;
import java.util.UUID;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.LongWritable;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.mapred.FileInputFormat;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.mapred.TextInputFormat;
import org.apache.spark.SparkContext;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.rdd.RDD;
import scala.Tuple2;

/** Reads and saves through Spark's own file systems. */
final class HadoopFiles {
  private static final int BLOCK_BYTES = 256 << 10;

  private HadoopFiles() {}

  /** Returns the lines of text files as blocks of bytes, in which each line ends with LF. */
  static RDD<Tuple2<Integer, byte[]>> lines(SparkContext context, String[] paths) {
    JobConf conf = new JobConf(context.hadoopConfiguration());
    for (String path : paths) {
      FileInputFormat.addInputPath(conf, new Path(path));
    }
    conf.setBoolean("mapreduce.input.fileinputformat.input.dir.recursive", true);
    return new JavaSparkContext(context).hadoopRDD(conf, TextInputFormat.class, LongWritable.class, Text.class, 1)
        .mapPartitions(Blocks::new).rdd();
  }

  private record Blocks(Iterator<Tuple2<LongWritable, Text>> lines) implements Iterator<Tuple2<Integer, byte[]>> {
    @Override
    public boolean hasNext() {
      return lines.hasNext();
    }

    @Override
    public Tuple2<Integer, byte[]> next() {
      ByteArrayOutputStream block = new ByteArrayOutputStream(BLOCK_BYTES + (4 << 10));
      while (block.size() < BLOCK_BYTES && lines.hasNext()) {
        Text line = lines.next()._2();
        block.write(line.getBytes(), 0, line.getLength());
        block.write('\n');
      }
      return new Tuple2<>(0, block.toByteArray());
    }
  }

  static long size(Configuration conf, String[] paths) throws IOException {
    long size = 0;
    for (String text : paths) {
      Path pattern = new Path(text);
      FileSystem files = pattern.getFileSystem(conf);
      for (FileStatus match : files.globStatus(pattern)) {
        size += match.isDirectory() ? files.getContentSummary(match.getPath()).getLength() : match.getLen();
      }
    }
    return size;
  }

  /** Copies a local file or directory, under a hidden name first. With no local path it only checks that the target is free. */
  static void upload(Configuration conf, String local, String to) throws IOException {
    Path target = new Path(to);
    FileSystem files = target.getFileSystem(conf);
    Path hidden = new Path(target.getParent(), ".gospark-saving-" + UUID.randomUUID());
    try {
      if (!local.isEmpty()) {
        files.copyFromLocalFile(new Path(new java.io.File(local).toURI()), hidden);
      }
      if (files.exists(target)) {
        throw new IOException(to + " already exists; save under another name");
      }
      if (!local.isEmpty() && !files.rename(hidden, target)) {
        throw new IOException("cannot rename the finished save to " + to);
      }
    } finally {
      files.delete(hidden, true);
    }
  }
}
