package osmia;

import java.io.DataInputStream;
import java.io.EOFException;
import java.io.FileInputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import org.apache.hadoop.hive.serde2.ByteStream;

/** Serves one thread of Osmia: a request, then its reply. src/java/channel.h has the format. */
final class Channel implements Runnable {
  private final String requestPath;
  private final String replyPath;
  private Task task;
  ByteBuffer request = ByteBuffer.allocate(0);
  final ByteStream.Output reply = new ByteStream.Output();

  Channel(String requestPath, String replyPath) {
    this.requestPath = requestPath;
    this.replyPath = replyPath;
  }

  @Override
  public void run() {
    try (DataInputStream requests = new DataInputStream(new FileInputStream(requestPath));
        OutputStream replies = new FileOutputStream(replyPath)) {
      while (true) {
        receive(requests);
        answer();
        replies.write(reply.getData(), 0, reply.getLength());
      }
    } catch (EOFException expected) {
      // Osmia is done with the channel.
    } catch (IOException broken) {
      // It went away in the middle of a request.
    } catch (Throwable failure) {
      // With no memory even for a reply, ending is the only way not to leave Osmia waiting.
      Runtime.getRuntime().halt(3);
    } finally {
      if (task != null) {
        task.release();
      }
    }
  }

  private void receive(DataInputStream requests) throws IOException {
    int length = Integer.reverseBytes(requests.readInt());
    if (length > request.capacity()) {
      request = ByteBuffer.allocate(length + length / 4).order(ByteOrder.LITTLE_ENDIAN);
    }
    requests.readFully(request.array(), 0, length);
    request.position(0);
  }

  private void answer() {
    start(true);
    try {
      String verb = readText();
      if (task == null) {
        Thread.currentThread().setContextClassLoader(UserLoader.of(readTexts()));
        task = Task.create(verb, this);
      } else {
        task.serve(verb);
      }
    } catch (Throwable failure) {
      start(false);
      writeText(describe(failure));
    }
    patch(4, reply.getLength() - 12);
    synchronized (Host.PRINTED) {
      reply.write(Host.PRINTED.toByteArray(), 0, Host.PRINTED.size());
      Host.PRINTED.reset();
    }
    patch(0, reply.getLength() - 4);
  }

  private void start(boolean succeeded) {
    reply.reset();
    reply.reserve(8);
    writeInt(succeeded ? 1 : 0);
  }

  static Throwable innermostCause(Throwable failure) {
    return failure.getCause() == null ? failure : innermostCause(failure.getCause());
  }

  /** The innermost cause, and where it was thrown if that was outside Java's and Hive's code. */
  private static String describe(Throwable outermost) {
    Throwable failure = innermostCause(outermost);
    for (StackTraceElement frame : failure.getStackTrace()) {
      if (!frame.getClassName().matches("(java|jdk|sun|osmia|org\\.apache\\.hadoop)\\..*")) {
        return failure + " (at " + frame + ")";
      }
    }
    return failure.toString();
  }

  String readText() {
    byte[] bytes = new byte[request.getInt()];
    request.get(bytes);
    return new String(bytes, StandardCharsets.UTF_8);
  }

  List<String> readTexts() {
    List<String> texts = new ArrayList<>();
    for (int left = request.getInt(); left > 0; left--) {
      texts.add(readText());
    }
    return texts;
  }

  void writeInt(int value) {
    reply.reserve(4);
    patch(reply.getLength() - 4, value);
  }

  void patch(int offset, int value) {
    byte[] bytes = reply.getData();
    for (int i = 0; i < 4; i++) {
      bytes[offset + i] = (byte) (value >> 8 * i);
    }
  }

  void writeText(String text) {
    byte[] bytes = text.getBytes(StandardCharsets.UTF_8);
    writeInt(bytes.length);
    reply.write(bytes, 0, bytes.length);
  }
}
