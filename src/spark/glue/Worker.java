package osmia.spark;

import java.io.BufferedOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.File;
import java.io.IOException;
import java.io.Serializable;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.Deque;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Timer;
import java.util.TimerTask;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.apache.spark.SparkEnv;
import org.apache.spark.SparkFiles;
import org.apache.spark.TaskContext;
import org.apache.spark.TaskKilledException;
import org.apache.spark.util.TaskCompletionListener;
import org.apache.spark.util.Utils;
import scala.Tuple2;

/** The shipped program, as a process beside the executor. It runs one task after another. */
final class Worker {
    private static final int WATCH_MS = 100;
    private static final int ENDING_PATIENCE_SECONDS = 5;
    private static final int SHOWN_LOG_BYTES = 600;
    private static final Deque<Worker> idle = new ConcurrentLinkedDeque<>();
    private static final Timer watcher = new Timer("osmia", true);

    private final int kind;
    private final File log;
    private final Process process;
    private final DataOutputStream requests;
    private final DataInputStream replies;
    private TaskContext context;
    private boolean isReady;

    static final class Setup implements Serializable {
        private static final long serialVersionUID = 1;
        final String runtime;
        final int kind;
        final ArrayList<String> shipments;

        Setup(String runtime, int kind, List<String> shipments) {
            this.runtime = runtime;
            this.kind = kind;
            this.shipments = new ArrayList<>(shipments);
        }
    }

    static final class Failure extends RuntimeException {
        private static final long serialVersionUID = 1;
        final String hint;

        Failure(String hint, String message) {
            super(message, null, false, false);
            this.hint = hint;
        }
    }

    private Worker(Setup setup) throws IOException, InterruptedException {
        File root = unpack(setup.shipments);
        File runtime = new File(root, setup.runtime);
        File scratch = new File(Utils.getLocalDir(SparkEnv.get().conf()));
        kind = setup.kind;
        log = File.createTempFile("osmia", ".log", scratch);
        ProcessBuilder builder = new ProcessBuilder(runtime + "/osmia", "spark-worker");
        Map<String, String> variables = builder.environment();
        variables.merge("LD_LIBRARY_PATH", runtime.getPath(), (others, own) -> own + ":" + others);
        variables.put("TMPDIR", scratch.getPath());
        variables.put("JAVA_HOME", System.getProperty("java.home"));
        process = builder.directory(root).redirectError(log).start();
        requests = new DataOutputStream(new BufferedOutputStream(process.getOutputStream()));
        replies = new DataInputStream(process.getInputStream());
    }

    private static synchronized File unpack(List<String> shipments)
            throws IOException, InterruptedException {
        File root = new File(SparkFiles.getRootDirectory(), "osmia-shipments").getAbsoluteFile();
        for (String name : shipments) {
            File draft = new File(root, name + ".draft");
            if (new File(root, name).exists()) {
                continue;
            }
            Files.createDirectories(draft.toPath());
            ProcessBuilder tar =
                    new ProcessBuilder("tar", "-xof", SparkFiles.get(name), "-C", draft.getPath());
            if (tar.inheritIO().start().waitFor() != 0 || !draft.renameTo(new File(root, name))) {
                throw new Failure("its log says why.", "an executor cannot unpack " + name);
            }
        }
        return root;
    }

    /** The worker is the task's until that completes, and is stopped if it is killed. */
    static Worker borrow(Setup setup, TaskContext context) {
        Worker worker = take(setup);
        worker.context = context;
        worker.isReady = false;
        TimerTask watch =
                new TimerTask() {
                    @Override
                    public void run() {
                        if (context.isInterrupted()) {
                            worker.process.toHandle().destroy();
                        }
                    }
                };
        watcher.schedule(watch, WATCH_MS, WATCH_MS);
        context.addTaskCompletionListener(
                (TaskCompletionListener)
                        completed -> {
                            watch.cancel();
                            if (worker.isReady && !completed.isInterrupted()) {
                                idle.push(worker);
                            } else {
                                worker.stop();
                            }
                        });
        return worker;
    }

    private static Worker take(Setup setup) {
        for (Worker worker; (worker = idle.poll()) != null; worker.stop()) {
            if (worker.kind == setup.kind && worker.process.isAlive()) {
                return worker;
            }
        }
        try {
            return new Worker(setup);
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        } catch (InterruptedException failure) {
            throw new TaskKilledException();
        }
    }

    private void stop() {
        process.destroy();
        awaitEnd();
        log.delete();
    }

    private void awaitEnd() {
        try {
            if (!process.waitFor(ENDING_PATIENCE_SECONDS, TimeUnit.SECONDS)) {
                process.destroyForcibly().waitFor();
            }
        } catch (InterruptedException interruption) {
            process.destroyForcibly();
        }
    }

    private RuntimeException explainEnd() {
        if (context.isInterrupted()) {
            return new TaskKilledException();
        }
        awaitEnd();
        try {
            byte[] written = Files.readAllBytes(log.toPath());
            String text = new String(written, StandardCharsets.UTF_8).trim();
            return new Failure(
                    "a worker needs this machine's kind of processor, the same or a later C"
                            + " library, and osmia.spark.task.memory beside the executor's own.",
                    "a worker ended with status "
                            + process.exitValue()
                            + (text.isEmpty() ? "" : ", after it wrote:\n")
                            + text.substring(Math.max(0, text.length() - SHOWN_LOG_BYTES)));
        } catch (IOException failure) {
            return new UncheckedIOException(failure);
        }
    }

    void send(Message message) {
        try {
            message.write(requests);
            if (message.kind == Message.DONE) {
                requests.flush();
            }
        } catch (IOException end) {
            throw explainEnd();
        }
    }

    /** Null after the last, when the receipt has come. */
    private byte[] nextPacket(Consumer<byte[]> keepReceipt) {
        Message message;
        try {
            message = Message.read(replies);
        } catch (IOException end) {
            throw explainEnd();
        }
        isReady = message.kind != Message.PACKET;
        if (message.kind == Message.FAILED) {
            String[] lines = message.text().split("\n", 2);
            throw context.isInterrupted()
                    ? new TaskKilledException()
                    : new Failure(lines[0], lines[1]);
        }
        if (isReady) {
            keepReceipt.accept(message.body);
        }
        return isReady ? null : message.body;
    }

    /** Once the task's input has been sent. A packet starts with its bucket. */
    Iterator<Tuple2<Integer, byte[]>> run(Consumer<byte[]> keepReceipt) {
        send(new Message(Message.DONE, 0));
        return new Iterator<Tuple2<Integer, byte[]>>() {
            private byte[] packet = nextPacket(keepReceipt);

            @Override
            public boolean hasNext() {
                return packet != null;
            }

            @Override
            public Tuple2<Integer, byte[]> next() {
                byte[] given = packet;
                packet = nextPacket(keepReceipt);
                return new Tuple2<>(ByteBuffer.wrap(given).getInt(), given);
            }
        };
    }
}
