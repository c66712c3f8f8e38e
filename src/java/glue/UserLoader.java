package osmia;

import java.io.File;
import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;

/** Users' jars. They are looked in first, except for the classes that they share with Hive. */
final class UserLoader extends URLClassLoader {
  private static final Pattern SHARED =
      Pattern.compile("javax?\\.|org\\.(slf4j|w3c|xml|apache\\.(hadoop|hive|thrift|avro|orc|parquet))\\.");
  private static final Map<String, UserLoader> BY_JARS = new HashMap<>();

  private UserLoader(URL[] jars) {
    super(jars, UserLoader.class.getClassLoader());
  }

  /** A jar that was built again gets a new loader. */
  static synchronized ClassLoader of(List<String> paths) throws IOException {
    URL[] jars = new URL[paths.size()];
    StringBuilder key = new StringBuilder();
    for (int i = 0; i < jars.length; i++) {
      File jar = new File(paths.get(i));
      jars[i] = jar.toURI().toURL();
      key.append(jar).append('\0').append(jar.lastModified()).append('\0');
    }
    if (!BY_JARS.containsKey(key.toString())) {
      BY_JARS.put(key.toString(), new UserLoader(jars));
    }
    return BY_JARS.get(key.toString());
  }

  @Override
  protected synchronized Class<?> loadClass(String name, boolean resolves)
      throws ClassNotFoundException {
    boolean isOwn =
        !SHARED.matcher(name).lookingAt()
            && findLoadedClass(name) == null
            && findResource(name.replace('.', '/').concat(".class")) != null;
    return isOwn ? findClass(name) : super.loadClass(name, resolves);
  }
}
