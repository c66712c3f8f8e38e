package osmia;

import java.io.BufferedReader;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.PrintStream;

/** The JVM of one connection. Each line of its input names the two pipes of a new channel. */
public final class Host {
  private static final int MOST_PRINTED_BYTES = 8192;

  /** What users' code has printed, which goes back with the next reply. */
  static final ByteArrayOutputStream PRINTED =
      new ByteArrayOutputStream() {
        @Override
        public synchronized void write(byte[] bytes, int start, int length) {
          super.write(bytes, start, Math.max(0, Math.min(length, MOST_PRINTED_BYTES - size())));
        }
      };

  private Host() {}

  /** Its complaint that no logger is installed is not for the user. */
  static void silenceLogger() {
    org.slf4j.LoggerFactory.getILoggerFactory();
  }

  public static void run() throws IOException {
    silenceLogger();
    System.setOut(new PrintStream(PRINTED, true, "UTF-8"));
    System.setErr(System.out);
    BufferedReader lines = new BufferedReader(new InputStreamReader(System.in, "UTF-8"));
    for (String line; (line = lines.readLine()) != null; ) {
      String[] paths = line.split("\t");
      new Thread(new Channel(paths[0], paths[1])).start();
    }
    Runtime.getRuntime().halt(0);
  }
}
