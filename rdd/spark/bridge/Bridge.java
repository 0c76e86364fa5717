package gospark;

import java.io.BufferedOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.File;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.Serializable;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.Callable;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.function.Consumer;
import org.apache.spark.ExceptionFailure;
import org.apache.spark.HashPartitioner;
import org.apache.spark.MapOutputTrackerMaster;
import org.apache.spark.ShuffleDependency;
import org.apache.spark.SparkConf;
import org.apache.spark.SparkContext;
import org.apache.spark.TaskContext;
import org.apache.spark.api.java.JavaPairRDD;
import org.apache.spark.rdd.RDD;
import org.apache.spark.scheduler.SparkListener;
import org.apache.spark.scheduler.SparkListenerStageSubmitted;
import org.apache.spark.scheduler.SparkListenerTaskEnd;
import org.apache.spark.storage.BlockStatus;
import org.apache.spark.storage.RDDBlockId;
import org.apache.spark.storage.StorageLevel;
import org.apache.spark.storage.StorageStatus;
import org.apache.spark.util.AccumulatorV2;
import scala.Tuple2;
import scala.collection.Iterator;
import scala.jdk.javaapi.CollectionConverters;
import scala.reflect.ClassTag$;
import scala.runtime.AbstractFunction2;

/** The Spark driver of a gospark shell. It takes commands on standard input, and ends when that does. */
public final class Bridge {
  /** The local property that tells tasks which scan they serve. */
  static final String SCAN = "gospark.scan";

  private static final int LARGEST_INLINE_BLOB = 32 << 10;

  private final DataOutputStream out;
  private final SparkContext context;
  private final Worker.Launch launch;
  private final Reports reports = new Reports();
  private final Map<Integer, Step.Blob> blobs = new HashMap<>();
  private final Map<Integer, RDD<Tuple2<Integer, byte[]>>> nodes = new HashMap<>();
  private String checkpointDir;

  /** The arguments are the pipe for replies, and the worker's path, platform and argument. */
  public static void main(String[] args) throws Exception {
    BlockingQueue<Message> commands = new LinkedBlockingQueue<>();
    daemon(() -> {
      try (DataInputStream in = new DataInputStream(System.in)) {
        while (true) {
          commands.put(Message.read(in));
        }
      } finally {
        daemon(() -> {
          Thread.sleep(10_000);
          Runtime.getRuntime().halt(1);
          return null;
        });
        System.exit(0); // Spark's shutdown hook stops the executors
      }
    });
    Bridge bridge = new Bridge(args);
    while (true) {
      bridge.obey(commands.take());
    }
  }

  static Thread daemon(Callable<Void> body) {
    Thread thread = new Thread(() -> {
      try {
        body.call();
      } catch (Exception e) {
        e.printStackTrace();
      }
    });
    thread.setDaemon(true);
    thread.start();
    return thread;
  }

  private Bridge(String[] args) throws IOException {
    out = new DataOutputStream(new BufferedOutputStream(new FileOutputStream(args[0])));
    SparkConf conf = new SparkConf();
    // Results stream through to the shell, which has a budget of its own.
    conf.setIfMissing("spark.driver.maxResultSize", "0");
    // The shell's binary is the same for the whole application, and needs no second copy.
    conf.setIfMissing("spark.files.useFetchCache", "false");
    // Chunks are few and large, so a file for each partition of each map task would cost more than sorting them.
    conf.setIfMissing("spark.shuffle.sort.bypassMergeThreshold", "1");
    context = new SparkContext(conf);
    File binary = new File(args[1]);
    context.addFile(binary.toURI().toString());
    launch = new Worker.Launch(binary.getName(), args[2], args[3]);
    reports.forward = report -> send(new Message('E', 0, 0, report));
    context.register(reports);
    context.addSparkListener(new Failures());
    send(new Message('Y', 0, context.version()));
  }

  private synchronized void send(Message message) {
    try {
      message.write(out);
    } catch (IOException e) {
      // The shell is gone, and the end of standard input stops the driver.
    }
  }

  private void obey(Message command) {
    int id = command.a();
    switch (command.tag()) {
      case 'B' -> blobs.put(id, command.body().length <= LARGEST_INLINE_BLOB
          ? new Step.Blob(command.body(), null)
          : new Step.Blob(null, context.broadcast(command.body(), ClassTag$.MODULE$.apply(byte[].class))));
      case 'b' -> blobs.remove(id);
      case 'N' -> define(id, command.b(), ByteBuffer.wrap(command.body()));
      case 'n' -> persist(nodes.remove(id), StorageLevel.NONE());
      case 'P' -> persist(nodes.get(id), StorageLevel.fromString(command.text()));
      case 'K' -> checkpoint(nodes.get(id), command.text());
      case 'R' -> run(id, nodes.remove(command.b()), ByteBuffer.wrap(command.body()));
      case 'C' -> context.cancelJobGroupAndFutureJobs(String.valueOf(id));
      case 'D' -> drop(nodes.get(id), command.b());
      default -> {
        try {
          send(answer(command));
        } catch (Exception e) {
          e.printStackTrace();
          send(new Message('!', id, String.valueOf(e.getMessage())));
        }
      }
    }
  }

  private Message answer(Message request) throws IOException {
    int id = request.a();
    String[] paths = request.text().split("\0");
    switch (request.tag()) {
      case 'S':
        return new Message('S', id, status());
      case 'H':
        RDD<Tuple2<Integer, byte[]>> lines = HadoopFiles.lines(context, paths);
        int splits = lines.getNumPartitions();
        String size = String.valueOf(HadoopFiles.size(context.hadoopConfiguration(), paths));
        nodes.put(id, lines);
        return new Message('H', id, splits, size.getBytes(StandardCharsets.UTF_8));
      case 'U':
        HadoopFiles.upload(context.hadoopConfiguration(), paths[0], paths[1]);
        return new Message('U', id, 0);
      default:
        throw new IllegalStateException("the shell sent " + request.tag());
    }
  }

  private void define(int id, int size, ByteBuffer body) {
    String name = new String(Message.bytes(body), StandardCharsets.UTF_8);
    Step step = new Step(context, launch, reports, size, Message.bytes(body));
    step.setName(name);
    for (int blob : Message.numbers(body)) {
      step.blobs.put(blob, blobs.get(blob));
    }
    for (int input : Message.numbers(body)) {
      int[][] parents = new int[size][];
      for (int i = 0; i < size; i++) {
        parents[i] = Message.numbers(body);
      }
      step.inputs.put(input, new Step.Reads(nodes.get(input), parents));
    }
    int shuffled = body.getInt();
    nodes.put(id, shuffled == 0 ? step : JavaPairRDD
        .fromRDD(step, ClassTag$.MODULE$.apply(Integer.class), ClassTag$.MODULE$.<byte[]>apply(byte[].class))
        .partitionBy(new HashPartitioner(shuffled)).rdd());
  }

  private static void persist(RDD<?> node, StorageLevel level) {
    if (!node.getStorageLevel().equals(level)) {
      if (node.getStorageLevel().isValid()) {
        node.unpersist(true);
      }
      if (level.isValid()) {
        node.persist(level);
      }
    }
  }

  private void checkpoint(RDD<?> node, String dir) {
    try {
      if (!dir.equals(checkpointDir)) {
        context.setCheckpointDir(dir);
        checkpointDir = dir;
      }
      node.checkpoint();
    } catch (Exception e) {
      send(new Message('W', 0, "no checkpoint was written to " + dir + ": " + e.getMessage()));
    }
  }

  private void drop(RDD<?> node, int partition) {
    if (node instanceof Step) {
      context.env().blockManager().master().removeBlock(new RDDBlockId(node.id(), partition));
    } else {
      int shuffle = ((ShuffleDependency<?, ?, ?>) node.dependencies().head()).shuffleId();
      ((MapOutputTrackerMaster) context.env().mapOutputTracker()).unregisterAllMapAndMergeOutput(shuffle);
    }
  }

  private void run(int scan, RDD<Tuple2<Integer, byte[]>> node, ByteBuffer body) {
    int[] partitions = Message.numbers(body);
    daemon(() -> {
      context.setJobGroup(String.valueOf(scan), node.name(), false);
      context.setLocalProperty(SCAN, String.valueOf(scan));
      try {
        context.runJob(node, new Gather(), Step.seq(partitions), (index, chunks) -> {
          for (byte[] chunk : chunks) {
            send(new Message('O', scan, (Integer) index, chunk));
          }
          send(new Message('Z', scan, (Integer) index));
          return null;
        }, ClassTag$.MODULE$.<byte[][]>apply(byte[][].class));
        send(new Message('F', scan, ""));
      } catch (Throwable e) {
        e.printStackTrace();
        send(new Message('F', scan, e.toString()));
      }
      return null;
    });
  }

  private static final class Gather extends AbstractFunction2<TaskContext, Iterator<Tuple2<Integer, byte[]>>, byte[][]>
      implements Serializable {
    @Override
    public byte[][] apply(TaskContext task, Iterator<Tuple2<Integer, byte[]>> records) {
      List<byte[]> chunks = new ArrayList<>();
      records.foreach(record -> chunks.add(record._2()));
      return chunks.toArray(new byte[0][]);
    }
  }

  /** Writes the number of cores, a line for each executor, then one for each of its blocks, and last one for each complete shuffle. */
  private String status() {
    Map<Integer, Integer> ids = new HashMap<>();
    nodes.forEach((id, node) -> ids.put(node.id(), id));
    StringBuilder text = new StringBuilder("slots " + context.defaultParallelism() + "\n");
    for (StorageStatus executor : context.env().blockManager().master().getStorageStatus()) {
      var name = executor.blockManagerId();
      if (name.isDriver() && !context.isLocal()) {
        continue;
      }
      text.append("executor " + name.executorId() + " " + name.host() + " " + executor.maxMem() + " " + executor.memUsed() + "\n");
      CollectionConverters.asJava(executor.rddBlocks()).forEach((block, status) -> {
        RDDBlockId id = (RDDBlockId) block;
        text.append("block " + ids.getOrDefault(id.rddId(), 0) + " " + id.splitIndex() + " " + sizes(status) + "\n");
      });
    }
    MapOutputTrackerMaster outputs = (MapOutputTrackerMaster) context.env().mapOutputTracker();
    nodes.forEach((id, node) -> {
      if (!(node instanceof Step) && node.dependencies().head() instanceof ShuffleDependency<?, ?, ?> shuffle
          && outputs.getNumAvailableOutputs(shuffle.shuffleId()) == shuffle.rdd().getNumPartitions()) {
        text.append("shuffle " + id + "\n");
      }
    });
    return text.toString();
  }

  private static String sizes(BlockStatus status) {
    return status.memSize() + " " + status.diskSize();
  }

  /** Tells the shell of a failure that would only repeat, without waiting for Spark's retries. */
  private final class Failures extends SparkListener {
    private final Map<Integer, Integer> scans = new HashMap<>(); // by stage

    @Override
    public void onStageSubmitted(SparkListenerStageSubmitted event) {
      scans.put(event.stageInfo().stageId(), Integer.valueOf(event.properties().getProperty(SCAN)));
    }

    @Override
    public void onTaskEnd(SparkListenerTaskEnd event) {
      if (event.reason() instanceof ExceptionFailure failure && failure.className().equals(Worker.Failure.class.getName())) {
        String message = failure.description();
        send(new Message(message.charAt(0), scans.get(event.stageId()), 0, Base64.getDecoder().decode(message.substring(1))));
      }
    }
  }

  /** Carries workers' reports to the shell. Spark merges those of successful tasks only, before their job ends. */
  static final class Reports extends AccumulatorV2<byte[], List<byte[]>> {
    private final ArrayList<byte[]> added = new ArrayList<>();
    private transient Consumer<byte[]> forward;

    @Override
    public synchronized boolean isZero() {
      return added.isEmpty();
    }

    @Override
    public AccumulatorV2<byte[], List<byte[]>> copy() {
      Reports copy = new Reports();
      copy.added.addAll(value());
      return copy;
    }

    @Override
    public synchronized void reset() {
      added.clear();
    }

    @Override
    public synchronized void add(byte[] report) {
      added.add(report);
    }

    @Override
    public void merge(AccumulatorV2<byte[], List<byte[]>> other) {
      other.value().forEach(forward);
    }

    @Override
    public synchronized List<byte[]> value() {
      return List.copyOf(added);
    }
  }
}
