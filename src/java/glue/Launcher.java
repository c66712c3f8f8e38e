package osmia;

import java.io.File;
import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.util.Collections;
import java.util.Enumeration;

/**
 * Runs the class that its second argument names, with the classes in its first. It hides the loggers
 * among them: looking for one opens every jar, and starting one takes longer than most statements.
 */
public final class Launcher extends URLClassLoader {
  private Launcher(URL[] classes) {
    super(classes, getSystemClassLoader().getParent());
  }

  public static void main(String[] arguments) throws Exception {
    String[] paths = arguments[0].split(":");
    URL[] classes = new URL[paths.length];
    for (int i = 0; i < paths.length; i++) {
      classes[i] = new File(paths[i]).toURI().toURL();
    }
    new Launcher(classes).loadClass(arguments[1]).getMethod("run").invoke(null);
  }

  @Override
  protected Class<?> findClass(String name) throws ClassNotFoundException {
    if (name.startsWith("org.slf4j.impl.")) {
      throw new ClassNotFoundException(name);
    }
    return super.findClass(name);
  }

  /** Hadoop looks for this file of its first versions only to warn about it. */
  @Override
  public URL findResource(String name) {
    return name.equals("hadoop-site.xml") ? null : super.findResource(name);
  }

  /** So would the search for these services, which the JDK and Guava make as they start. */
  @Override
  public Enumeration<URL> findResources(String name) throws IOException {
    boolean isHidden =
        name.contains("slf4j")
            || name.endsWith("$LoggerFinder")
            || name.endsWith("MBeanProvider")
            || name.endsWith(".PatternCompiler");
    return isHidden ? Collections.emptyEnumeration() : super.findResources(name);
  }
}
