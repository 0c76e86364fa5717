package gospark;

import java.io.Serializable;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.spark.Dependency;
import org.apache.spark.NarrowDependency;
import org.apache.spark.Partition;
import org.apache.spark.SparkContext;
import org.apache.spark.TaskContext;
import org.apache.spark.broadcast.Broadcast;
import org.apache.spark.rdd.HadoopPartition;
import org.apache.spark.rdd.RDD;
import scala.Tuple2;
import scala.collection.Iterator;
import scala.collection.immutable.Seq;
import scala.jdk.javaapi.CollectionConverters;
import scala.reflect.ClassTag$;

/** Fused narrow steps that a worker computes. A record is a chunk of columns and the partition that it is for. */
final class Step extends RDD<Tuple2<Integer, byte[]>> {
  /** Bytes that workers ask for. Large ones travel once for each executor. */
  record Blob(byte[] inline, Broadcast<byte[]> shared) implements Serializable {
    byte[] bytes() {
      return inline != null ? inline : shared.value();
    }
  }

  /** A partition. It carries those of its inputs that a number alone cannot stand for: the ones that lead to files. */
  record Split(int index, Map<List<Integer>, Partition> carried) implements Partition {
    Partition ofInput(int input, int partition) {
      return carried.getOrDefault(List.of(input, partition), new Split(partition, Map.of()));
    }

    @Override
    public int hashCode() {
      return index;
    }
  }

  /** Says which of a parent's partitions each partition reads, which is how Spark knows where to run it. */
  static final class Reads extends NarrowDependency<Tuple2<Integer, byte[]>> {
    private final transient int[][] parents;

    Reads(RDD<Tuple2<Integer, byte[]>> parent, int[][] parents) {
      super(parent);
      this.parents = parents;
    }

    @Override
    public Seq<Object> getParents(int partition) {
      return seq(parents[partition]);
    }
  }

  final Worker.Launch launch;
  final Bridge.Reports reports;
  final byte[] spec;
  final Map<Integer, Blob> blobs = new HashMap<>();
  final Map<Integer, Reads> inputs = new HashMap<>();
  private final int size;

  Step(SparkContext context, Worker.Launch launch, Bridge.Reports reports, int size, byte[] spec) {
    super(context, null, ClassTag$.MODULE$.apply(Tuple2.class));
    this.launch = launch;
    this.reports = reports;
    this.size = size;
    this.spec = spec;
  }

  static Seq<Object> seq(int[] numbers) {
    return CollectionConverters.asScala(Arrays.stream(numbers).<Object>mapToObj(n -> n).toList()).toSeq();
  }

  @Override
  public Partition[] getPartitions() {
    Partition[] splits = new Partition[size];
    Arrays.setAll(splits, this::split);
    return splits;
  }

  private Split split(int index) {
    Map<List<Integer>, Partition> carried = new HashMap<>();
    inputs.forEach((input, reads) -> {
      for (int parent : reads.parents[index]) {
        Partition partition = reads.rdd().partitions()[parent];
        if (partition instanceof HadoopPartition || partition instanceof Split split && !split.carried().isEmpty()) {
          carried.put(List.of(input, parent), partition);
        }
      }
    });
    return new Split(index, carried);
  }

  @Override
  public Seq<Dependency<?>> getDependencies() {
    List<Dependency<?>> all = new ArrayList<>(inputs.values());
    return CollectionConverters.asScala(all).toSeq();
  }

  @Override
  public void clearDependencies() {
    super.clearDependencies();
    inputs.clear();
    blobs.clear();
  }

  @Override
  public Iterator<Tuple2<Integer, byte[]>> compute(Partition split, TaskContext task) {
    return CollectionConverters.asScala(Worker.run(this, (Split) split, task));
  }
}
