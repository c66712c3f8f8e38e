package osmia;

import java.io.BufferedReader;
import java.io.ByteArrayOutputStream;
import java.io.File;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.net.URL;
import java.net.URLClassLoader;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** The JVM of one connection. Each line of its input names the two pipes of a new channel. */
public final class Host {
  private static final int MOST_PRINTED_BYTES = 8192;
  private static final Map<String, ClassLoader> LOADERS = new HashMap<>();

  /** What users' code has printed, which goes back with the next reply. */
  static final ByteArrayOutputStream PRINTED =
      new ByteArrayOutputStream() {
        @Override
        public synchronized void write(byte[] bytes, int start, int length) {
          super.write(bytes, start, Math.max(0, Math.min(length, MOST_PRINTED_BYTES - size())));
        }
      };

  private Host() {}

  public static void main(String[] arguments) throws IOException {
    // Its complaint that no logger is installed is not for the user.
    org.slf4j.LoggerFactory.getILoggerFactory();
    System.setOut(new PrintStream(PRINTED, true, "UTF-8"));
    System.setErr(System.out);
    BufferedReader lines = new BufferedReader(new InputStreamReader(System.in, "UTF-8"));
    for (String line; (line = lines.readLine()) != null; ) {
      String[] paths = line.split("\t");
      new Thread(new Channel(paths[0], paths[1])).start();
    }
    Runtime.getRuntime().halt(0);
  }

  /** A jar that was built again gets a new loader. */
  static synchronized ClassLoader loaderOf(List<String> jars) throws IOException {
    URL[] addresses = new URL[jars.size()];
    StringBuilder key = new StringBuilder();
    for (int i = 0; i < addresses.length; i++) {
      File jar = new File(jars.get(i));
      addresses[i] = jar.toURI().toURL();
      key.append(jar).append('\0').append(jar.lastModified()).append('\0');
    }
    return LOADERS.computeIfAbsent(key.toString(), unused -> new URLClassLoader(addresses));
  }
}
