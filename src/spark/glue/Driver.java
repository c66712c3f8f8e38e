package osmia.spark;

import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.File;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.stream.IntStream;
import org.apache.spark.FutureAction;
import org.apache.spark.HashPartitioner;
import org.apache.spark.ShuffleDependency;
import org.apache.spark.SparkConf;
import org.apache.spark.SparkExecutorInfo;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.rdd.AsyncRDDActions;
import org.apache.spark.rdd.ShuffledRDD;
import org.apache.spark.serializer.KryoSerializer;
import scala.Tuple2;
import scala.concurrent.Await;
import scala.concurrent.duration.Duration;

/** The application's main class. It runs the library's requests, one at a time. */
public final class Driver {
    private static final int WAIT_MS = 100;
    private static final int STOPPING_PATIENCE_MS = 10000;
    private static final int LEAST_OVERHEAD_MB = 384;

    private final BlockingQueue<Message> requests = new LinkedBlockingQueue<>();
    // Standard input is a socket, which nothing else in the JVM writes to.
    private final DataOutputStream replies =
            new DataOutputStream(new BufferedOutputStream(new FileOutputStream(FileDescriptor.in)));
    private final List<String> shipments = new ArrayList<>();
    private final List<Stage> stages = new ArrayList<>();
    private final Map<Integer, ShuffledRDD<Integer, byte[], byte[]>> shuffles = new HashMap<>();
    private JavaSparkContext spark;
    private KryoSerializer serializer;
    private volatile boolean isCancelled;

    public static void main(String[] arguments) throws Exception {
        Driver driver = new Driver();
        new Thread(driver::listen, "osmia").start();
        while (true) {
            driver.answer(driver.requests.take());
        }
    }

    /** The library has gone when its socket ends. Spark's shutdown hook stops the executors. */
    private void listen() {
        DataInputStream input = new DataInputStream(new BufferedInputStream(System.in));
        try {
            while (true) {
                Message message = Message.read(input);
                isCancelled = message.kind == Message.CANCEL;
                if (!isCancelled) {
                    requests.add(message);
                }
            }
        } catch (IOException | OutOfMemoryError end) {
            System.exit(0);
        }
    }

    private void answer(Message request) throws IOException {
        try {
            perform(request);
            new Message(Message.DONE, spark.defaultParallelism()).write(replies);
        } catch (Exception failure) {
            new Message(Message.FAILED, describe(failure).getBytes(StandardCharsets.UTF_8))
                    .write(replies);
        }
        replies.flush();
    }

    private void perform(Message request) throws Exception {
        if (request.kind == Message.START) {
            start(request.fields());
        } else if (request.kind == Message.SHIP) {
            spark.addFile(new File(request.text()).toURI().toString());
            shipments.add(new File(request.text()).getName());
        } else if (request.kind == Message.RUN) {
            run(request.fields());
        } else if (request.kind == Message.FETCH) {
            fetch(request.fields());
        } else if (request.kind == Message.RELEASE) {
            release();
        }
    }

    /** A hint, and on the next line a message. */
    private static String describe(Throwable failure) {
        for (Throwable cause = failure; cause != null; cause = cause.getCause()) {
            if (cause instanceof Worker.Failure) {
                return ((Worker.Failure) cause).hint + "\n" + cause.getMessage();
            }
        }
        return "\n" + failure.toString().split("\n\t|\n+Driver stacktrace")[0];
    }

    private void start(DataInputStream fields) throws IOException {
        SparkConf settings = new SparkConf();
        int taskMegabytes = fields.readInt();
        boolean keepsLog = fields.readInt() != 0;
        while (fields.available() > 0) {
            settings.set(Message.readText(fields), Message.readText(fields));
        }
        if (settings.get("spark.app.name").equals(Driver.class.getName())) {
            settings.setAppName("Osmia");
        }
        // Workers are processes beside the executor, within its container.
        int slotCount = settings.getInt("spark.executor.cores", 1);
        int overhead = LEAST_OVERHEAD_MB + taskMegabytes * slotCount;
        settings.setIfMissing("spark.executor.memoryOverhead", overhead + "m");
        spark = new JavaSparkContext(settings);
        serializer = new KryoSerializer(settings);
        if (!keepsLog) {
            spark.setLogLevel("WARN");
        }
    }

    private void run(DataInputStream fields) throws Exception {
        int number = fields.readInt();
        spark.setJobDescription(Message.readText(fields));
        spark.setCallSite("stage " + number);
        Stage stage = Stage.read(spark, fields, shipments, shuffles);
        stages.add(stage);
        if (stage.bucketCount == 0) {
            await(new AsyncRDDActions<>(stage, Stage.tag(Tuple2.class)).countAsync(), stage);
            return;
        }
        ShuffledRDD<Integer, byte[], byte[]> shuffle =
                new ShuffledRDD<Integer, byte[], byte[]>(
                                stage,
                                new HashPartitioner(stage.bucketCount),
                                Stage.tag(Integer.class),
                                Stage.tag(byte[].class),
                                Stage.tag(byte[].class))
                        .setSerializer(serializer);
        shuffles.put(number, shuffle);
        Object dependency = shuffle.dependencies().head();
        await(spark.sc().submitMapStage((ShuffleDependency<?, ?, ?>) dependency), stage);
    }

    private void await(FutureAction<?> job, Stage stage) throws Exception {
        try {
            while (!hasEnded(job)) {
                stage.receipts.pass(replies);
            }
            stage.receipts.pass(replies);
        } catch (Exception failure) {
            stopTasks();
            throw failure;
        }
    }

    private boolean hasEnded(FutureAction<?> job) throws Exception {
        if (isCancelled) {
            throw new InterruptedException();
        }
        try {
            Await.result(job, Duration.create(WAIT_MS, TimeUnit.MILLISECONDS));
            return true;
        } catch (TimeoutException notYet) {
            return false;
        }
    }

    /** No task may still be writing when the user hears that the statement has failed. */
    private void stopTasks() throws InterruptedException {
        spark.cancelAllJobs();
        for (int waited = 0; waited < STOPPING_PATIENCE_MS; waited += WAIT_MS) {
            Thread.sleep(WAIT_MS);
            SparkExecutorInfo[] executors = spark.sc().statusTracker().getExecutorInfos();
            if (Arrays.stream(executors).allMatch(executor -> executor.numRunningTasks() == 0)) {
                return;
            }
        }
    }

    private void fetch(DataInputStream fields) throws IOException {
        ShuffledRDD<Integer, byte[], byte[]> shuffle = shuffles.get(fields.readInt());
        int[] buckets = IntStream.range(fields.readInt(), fields.readInt()).toArray();
        int skippedCount = fields.readInt();
        int mostBytes = fields.readInt();
        spark.setCallSite("fetch");
        for (List<byte[]> packets :
                shuffle.toJavaRDD()
                        .mapPartitions(pairs -> slice(pairs, skippedCount, mostBytes))
                        .collectPartitions(buckets)) {
            for (byte[] packet : packets) {
                new Message(Message.PACKET, packet).write(replies);
            }
        }
    }

    private static Iterator<byte[]> slice(
            Iterator<Tuple2<Integer, byte[]>> pairs, int skippedCount, long mostBytes) {
        List<byte[]> packets = new ArrayList<>();
        for (long count = 0, size = 0; size < mostBytes && pairs.hasNext(); count++) {
            byte[] packet = pairs.next()._2();
            if (count >= skippedCount) {
                packets.add(packet);
                size += packet.length;
            }
        }
        return packets.iterator();
    }

    private void release() {
        shuffles.values().forEach(shuffle -> shuffle.cleanShuffleDependencies(false));
        stages.forEach(stage -> stage.job.destroy(false));
        shuffles.clear();
        stages.clear();
    }
}
