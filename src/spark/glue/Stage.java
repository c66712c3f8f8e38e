package osmia.spark;

import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.locks.LockSupport;
import org.apache.spark.Dependency;
import org.apache.spark.NarrowDependency;
import org.apache.spark.Partition;
import org.apache.spark.SparkEnv;
import org.apache.spark.TaskContext;
import org.apache.spark.TaskKilledException;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.broadcast.Broadcast;
import org.apache.spark.rdd.DeterministicLevel;
import org.apache.spark.rdd.RDD;
import org.apache.spark.util.CollectionAccumulator;
import scala.Tuple2;
import scala.collection.JavaConverters;
import scala.reflect.ClassTag;
import scala.reflect.ClassTag$;

/** A stage's packets, each under its bucket. A task gives its worker the buckets that it reads. */
final class Stage extends RDD<Tuple2<Integer, byte[]>> {
    private static final long serialVersionUID = 1;
    private static final int IS_VOLATILE = 1;
    private static final int IS_EXCLUSIVE = 2;
    private static final int TURN_WAIT_MS = 200;

    final Receipts receipts;
    int bucketCount;
    Broadcast<byte[]> job;
    private final Map<Integer, RDD<Tuple2<Integer, byte[]>>> parents;
    private final transient Task[] tasks;
    private Worker.Setup setup;
    private int flags;

    private Stage(
            JavaSparkContext spark,
            Task[] tasks,
            Map<Integer, RDD<Tuple2<Integer, byte[]>>> parents) {
        super(spark.sc(), dependencies(tasks, parents), tag(Tuple2.class));
        this.tasks = tasks;
        this.parents = parents;
        receipts = new Receipts(spark.sc().collectionAccumulator());
    }

    static Stage read(
            JavaSparkContext spark,
            DataInputStream fields,
            List<String> shipments,
            Map<Integer, ? extends RDD<Tuple2<Integer, byte[]>>> shuffles)
            throws IOException {
        Worker.Setup setup =
                new Worker.Setup(Message.readText(fields), fields.readInt(), shipments);
        int flags = fields.readInt();
        int bucketCount = fields.readInt();
        byte[] job = Message.readBytes(fields);
        Task[] tasks = new Task[fields.readInt()];
        Map<Integer, RDD<Tuple2<Integer, byte[]>>> parents = new TreeMap<>();
        for (int i = 0; i < tasks.length; i++) {
            tasks[i] = new Task(i, Message.readBytes(fields));
            for (int left = fields.readInt(); left > 0; left--) {
                int parent = fields.readInt();
                tasks[i].inputs.put(parent, new int[] {fields.readInt(), fields.readInt()});
                parents.put(parent, shuffles.get(parent));
            }
        }
        Stage stage = new Stage(spark, tasks, parents);
        stage.setup = setup;
        stage.flags = flags;
        stage.bucketCount = bucketCount;
        stage.job = spark.broadcast(job);
        return stage;
    }

    static <T> ClassTag<T> tag(Class<?> type) {
        return ClassTag$.MODULE$.apply(type);
    }

    private static <T> scala.collection.immutable.List<T> listOf(List<T> items) {
        return JavaConverters.asScalaBuffer(items).toList();
    }

    private static scala.collection.immutable.List<Dependency<?>> dependencies(
            Task[] tasks, Map<Integer, RDD<Tuple2<Integer, byte[]>>> parents) {
        List<Dependency<?>> all = new ArrayList<>();
        parents.forEach((number, parent) -> all.add(new Buckets(parent, number, tasks)));
        return listOf(all);
    }

    @Override
    public Partition[] getPartitions() {
        return tasks;
    }

    /** Spark then runs all of a stage again, and what follows it, and never only a part. */
    @Override
    public scala.Enumeration.Value getOutputDeterministicLevel() {
        return (flags & IS_VOLATILE) != 0
                ? DeterministicLevel.INDETERMINATE()
                : DeterministicLevel.DETERMINATE();
    }

    @Override
    public scala.collection.Iterator<Tuple2<Integer, byte[]>> compute(
            Partition partition, TaskContext context) {
        if ((flags & IS_EXCLUSIVE) != 0) {
            awaitTurn(context);
        }
        Task task = (Task) partition;
        Worker worker = Worker.borrow(setup, context);
        worker.send(new Message(Message.JOB, job.value()));
        worker.send(new Message(Message.TASK, task.bytes));
        task.inputs.forEach((parent, range) -> sendInput(worker, parent, range, context));
        return JavaConverters.asScalaIterator(
                worker.run(receipt -> receipts.add(context, receipt)));
    }

    private void sendInput(Worker worker, int parent, int[] range, TaskContext context) {
        worker.send(new Message(Message.INPUT, parent));
        for (int bucket = range[0]; bucket < range[1]; bucket++) {
            scala.collection.Iterator<Tuple2<Integer, byte[]>> pairs =
                    parents.get(parent).iterator(new Task(bucket, null), context);
            while (pairs.hasNext()) {
                worker.send(new Message(Message.PACKET, pairs.next()._2()));
            }
        }
    }

    /** A speculative attempt does nothing unless the one before it fails. */
    private static void awaitTurn(TaskContext context) {
        while (!SparkEnv.get()
                .outputCommitCoordinator()
                .canCommit(
                        context.stageId(),
                        context.stageAttemptNumber(),
                        context.partitionId(),
                        context.attemptNumber())) {
            if (context.isInterrupted()) {
                throw new TaskKilledException();
            }
            LockSupport.parkNanos(TURN_WAIT_MS * 1000000L);
        }
    }

    private static final class Task implements Partition {
        private static final long serialVersionUID = 1;
        final int number;
        final byte[] bytes;
        // For each stage that it reads, its first bucket and the one after its last.
        final TreeMap<Integer, int[]> inputs = new TreeMap<>();

        Task(int number, byte[] bytes) {
            this.number = number;
            this.bytes = bytes;
        }

        @Override
        public int index() {
            return number;
        }
    }

    private static final class Buckets extends NarrowDependency<Tuple2<Integer, byte[]>> {
        private static final long serialVersionUID = 1;
        private final int stage;
        private final transient Task[] tasks;

        Buckets(RDD<Tuple2<Integer, byte[]>> parent, int stage, Task[] tasks) {
            super(parent);
            this.stage = stage;
            this.tasks = tasks;
        }

        @Override
        public scala.collection.immutable.List<Object> getParents(int task) {
            int[] range = tasks[task].inputs.getOrDefault(stage, new int[2]);
            List<Object> buckets = new ArrayList<>();
            for (int bucket = range[0]; bucket < range[1]; bucket++) {
                buckets.add(bucket);
            }
            return listOf(buckets);
        }
    }

    /** Carries receipts to the driver, for the attempts that Spark counts as successful. */
    static final class Receipts implements Serializable {
        private static final long serialVersionUID = 1;
        private final CollectionAccumulator<Object[]> arrived;
        private final transient Map<Object, Integer> latestRound = new HashMap<>();
        private transient int passedCount;

        Receipts(CollectionAccumulator<Object[]> arrived) {
            this.arrived = arrived;
        }

        void add(TaskContext context, byte[] receipt) {
            int round = context.stageAttemptNumber();
            arrived.add(new Object[] {context.partitionId(), round, receipt});
        }

        /** A straggler from before the stage was begun again is passed over. */
        void pass(DataOutputStream replies) throws IOException {
            List<Object[]> all = arrived.value();
            for (Object[] item : all.subList(passedCount, all.size())) {
                if (latestRound.merge(item[0], (Integer) item[1], Math::max).equals(item[1])) {
                    new Message(Message.RECEIPT, (byte[]) item[2]).write(replies);
                }
            }
            passedCount = all.size();
            replies.flush();
        }
    }
}
