package gospark;

import java.io.BufferedReader;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.Serializable;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.Base64;
import java.util.Deque;
import java.util.HashMap;
import java.util.Iterator;
import java.util.Locale;
import java.util.Map;
import java.util.NoSuchElementException;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.concurrent.TimeUnit;
import org.apache.spark.Partition;
import org.apache.spark.SparkFiles;
import org.apache.spark.TaskContext;
import org.apache.spark.util.TaskCompletionListener;
import scala.Tuple2;

/** A process of the Go binary on an executor. It runs one step at a time, and is reused. */
final class Worker {
  /** How to start a worker: the binary's name among Spark's files, its platform and its argument. */
  record Launch(String binary, String platform, String argument) implements Serializable {}

  /** A failure that would only repeat. Its message is a tag for the shell and then a body in base 64. */
  static final class Failure extends RuntimeException {
    Failure(char tag, byte[] body) {
      super(tag + Base64.getEncoder().encodeToString(body));
    }
  }

  private static final Deque<Worker> IDLE = new ConcurrentLinkedDeque<>();
  private static final Map<Worker, TaskContext> BUSY = new ConcurrentHashMap<>();
  private static final int KEPT_ERROR_OUTPUT = 2000;

  static {
    // A thread that is reading a pipe ignores interrupts, so the worker of a cancelled task is killed.
    Bridge.daemon(() -> {
      while (true) {
        Thread.sleep(50);
        BUSY.forEach((worker, task) -> {
          if (task.isInterrupted()) {
            worker.kill(task);
          }
        });
      }
    });
  }

  private final Process process;
  private final DataInputStream in;
  private final DataOutputStream out;
  private final StringBuffer errorOutput = new StringBuffer();
  private final Thread errorReader;

  private Worker(Launch launch) throws IOException {
    String os = System.getProperty("os.name").toLowerCase(Locale.ROOT).replace("mac os x", "darwin");
    String platform = os + "/" + System.getProperty("os.arch").replace("x86_64", "amd64").replace("aarch64", "arm64");
    if (!platform.equals(launch.platform())) {
      throw new Failure('p', platform.getBytes(StandardCharsets.UTF_8));
    }
    process = new ProcessBuilder(SparkFiles.get(launch.binary()), launch.argument(), SparkFiles.getRootDirectory()).start();
    in = new DataInputStream(process.getInputStream());
    out = new DataOutputStream(process.getOutputStream());
    errorReader = Bridge.daemon(() -> {
      BufferedReader lines = process.errorReader();
      for (String line; (line = lines.readLine()) != null; ) {
        System.err.println(line);
        if (errorOutput.length() < KEPT_ERROR_OUTPUT) {
          errorOutput.append('\n').append(line);
        }
      }
      return null;
    });
  }

  /** Starts on a partition of a step. The work goes on as the records are taken. */
  static Iterator<Tuple2<Integer, byte[]>> run(Step step, Step.Split split, TaskContext task) {
    try {
      Worker idle = IDLE.pollFirst();
      while (idle != null && !idle.process.isAlive()) {
        idle = IDLE.pollFirst();
      }
      Worker worker = idle != null ? idle : new Worker(step.launch);
      BUSY.put(worker, task);
      task.addTaskCompletionListener((TaskCompletionListener) worker::kill);
      int scan = Integer.parseInt(task.getLocalProperty(Bridge.SCAN));
      new Message('T', scan, split.index(), step.spec).write(worker.out);
      return worker.new Run(step, split, task);
    } catch (IOException e) {
      throw new UncheckedIOException("cannot start the gospark worker", e);
    }
  }

  /** Ends the process if it is still working for the task. */
  private void kill(TaskContext task) {
    if (BUSY.remove(this, task)) {
      process.destroyForcibly();
    }
  }

  private RuntimeException died(IOException cause) {
    try {
      errorReader.join(1000);
      String status = process.waitFor(1, TimeUnit.SECONDS) ? " with status " + process.exitValue() : "";
      return new UncheckedIOException("the gospark worker ended" + status + errorOutput, cause);
    } catch (InterruptedException e) {
      return new UncheckedIOException(cause);
    }
  }

  /** Serves the worker's requests on the task's own thread, so that Spark sees failed fetches as its own. */
  private final class Run implements Iterator<Tuple2<Integer, byte[]>> {
    private final Step step;
    private final Step.Split split;
    private final TaskContext task;
    private final Map<Integer, scala.collection.Iterator<Tuple2<Integer, byte[]>>> streams = new HashMap<>();
    private Tuple2<Integer, byte[]> next;
    private boolean ended;

    Run(Step step, Step.Split split, TaskContext task) {
      this.step = step;
      this.split = split;
      this.task = task;
    }

    @Override
    public boolean hasNext() {
      while (next == null && !ended) {
        serve(receive());
      }
      return next != null;
    }

    @Override
    public Tuple2<Integer, byte[]> next() {
      if (!hasNext()) {
        throw new NoSuchElementException();
      }
      Tuple2<Integer, byte[]> taken = next;
      next = null;
      return taken;
    }

    private void serve(Message request) {
      switch (request.tag()) {
        case 'G' -> send(new Message('D', 0, 0, step.blobs.get(request.a()).bytes()));
        case 'I' -> {
          Partition partition = split.ofInput(request.b(), ByteBuffer.wrap(request.body()).getInt());
          streams.put(request.a(), step.inputs.get(request.b()).rdd().iterator(partition, task));
        }
        case 'N' -> {
          var stream = streams.get(request.a());
          send(stream.hasNext() ? new Message('D', 0, 0, stream.next()._2()) : new Message('Z', 0, 0));
        }
        case 'O' -> next = new Tuple2<>(request.a(), request.body());
        case 'E' -> step.reports.add(request.body());
        case 'Y' -> finish();
        case 'X' -> {
          finish();
          throw new Failure('X', request.body());
        }
        default -> throw new IllegalStateException("the gospark worker sent " + request.tag());
      }
    }

    private void finish() {
      ended = true;
      if (BUSY.remove(Worker.this, task)) {
        IDLE.addFirst(Worker.this);
      }
    }

    private Message receive() {
      try {
        return Message.read(in);
      } catch (IOException e) {
        throw died(e);
      }
    }

    private void send(Message reply) {
      try {
        reply.write(out);
      } catch (IOException e) {
        throw died(e);
      }
    }
  }
}
