package osmia;

import java.util.List;
import java.util.Properties;
import org.apache.hadoop.hive.ql.exec.UDAF;
import org.apache.hadoop.hive.ql.exec.UDF;
import org.apache.hadoop.hive.ql.udf.generic.GenericUDAFResolver;
import org.apache.hadoop.hive.ql.udf.generic.GenericUDF;
import org.apache.hadoop.hive.ql.udf.generic.GenericUDTF;
import org.apache.hadoop.mapred.JobConf;

/** What a channel is for. Its first request makes it, and the others are its to serve. */
abstract class Task {
  final Channel channel;
  final Class<?> userClass;
  final Properties settings;

  Task(Channel channel) throws ClassNotFoundException {
    this.channel = channel;
    userClass = load(channel.readText());
    settings = readProperties();
  }

  static Task create(String kind, Channel channel) throws Exception {
    switch (kind) {
      case "scalar":
        return new ScalarTask(channel);
      case "table":
        return new TableTask(channel);
      case "aggregate":
        return new AggregateTask(channel, false);
      case "window":
        return new AggregateTask(channel, true);
      case "storage":
        return new StorageTask(channel);
      case "key":
        return new KeyTask(channel);
      case "thrift":
        channel.writeText(ThriftSchema.of(load(channel.readText())));
        return null;
      default:
        channel.writeText(kindOf(load(channel.readText())));
        return null;
    }
  }

  private static String kindOf(Class<?> type) {
    if (UDF.class.isAssignableFrom(type) || GenericUDF.class.isAssignableFrom(type)) {
      return "scalar";
    }
    if (UDAF.class.isAssignableFrom(type) || GenericUDAFResolver.class.isAssignableFrom(type)) {
      return "aggregate";
    }
    return GenericUDTF.class.isAssignableFrom(type) ? "table" : "";
  }

  abstract void serve(String verb) throws Exception;

  /** The channel has closed. */
  void release() {}

  static Class<?> load(String name) throws ClassNotFoundException {
    return Class.forName(name, true, Thread.currentThread().getContextClassLoader());
  }

  static <T> T instanceOf(Class<T> type) throws ReflectiveOperationException {
    java.lang.reflect.Constructor<T> constructor = type.getDeclaredConstructor();
    constructor.setAccessible(true);
    return constructor.newInstance();
  }

  final Properties readProperties() {
    Properties properties = new Properties();
    List<String> texts = channel.readTexts();
    for (int i = 0; i < texts.size(); i += 2) {
      properties.setProperty(texts.get(i), texts.get(i + 1));
    }
    return properties;
  }

  /** Slow to load, so only for code that asks for it. */
  final JobConf makeJob() {
    JobConf job = new JobConf();
    settings.forEach((key, value) -> job.set((String) key, (String) value));
    return job;
  }
}
