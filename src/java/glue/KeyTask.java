package osmia;

import java.lang.reflect.Constructor;
import java.lang.reflect.Method;
import java.util.Collections;
import java.util.Properties;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hive.serde2.lazy.ByteArrayRef;
import org.apache.hadoop.hive.serde2.lazy.LazyObjectBase;
import org.apache.hadoop.hive.serde2.objectinspector.ObjectInspector;
import org.apache.hadoop.hive.serde2.objectinspector.ObjectInspectorFactory;
import org.apache.hadoop.hive.serde2.objectinspector.StructField;
import org.apache.hadoop.hive.serde2.typeinfo.TypeInfo;

/**
 * The row key of an HBase table, through the factory or class that its properties name. Hive's
 * HBase handler need not be present when this is compiled, so it is reached by reflection.
 */
final class KeyTask extends CodingTask {
  private final Class<?> factoryType = load("org.apache.hadoop.hive.hbase.HBaseKeyFactory");
  private final Method serializeKey =
      factoryType.getMethod("serializeKey", Object.class, StructField.class);
  private final Object factory;
  private final LazyObjectBase key;

  KeyTask(Channel channel) throws Exception {
    super(channel);
    Constructor<?> constructor =
        userClass.getDeclaredConstructor(Configuration.class, Properties.class, String.class);
    constructor.setAccessible(true);
    Object parameters =
        constructor.newInstance(job, properties, "org.apache.hadoop.hive.hbase.HBaseSerDe");
    factory = userClass.getMethod("getKeyFactory").invoke(parameters);
    ObjectInspector inspector =
        (ObjectInspector)
            factoryType
                .getMethod("createKeyObjectInspector", TypeInfo.class)
                .invoke(factory, rows.type.getAllStructFieldTypeInfos().get(0));
    key =
        (LazyObjectBase)
            factoryType.getMethod("createKey", ObjectInspector.class).invoke(factory, inspector);
    expectRowsOf(
        ObjectInspectorFactory.getStandardStructObjectInspector(
            Collections.singletonList("key"), Collections.singletonList(inspector)));
  }

  @Override
  Object decode(byte[] record) {
    ByteArrayRef bytes = new ByteArrayRef();
    bytes.setData(record);
    key.init(bytes, 0, record.length);
    return new Object[] {key.getObject()};
  }

  @Override
  void encode(RecordWriter results) throws Exception {
    StructField field = rows.inspector.getAllStructFieldRefs().get(0);
    byte[] record = (byte[]) serializeKey.invoke(factory, rows.row.getField(0), field);
    results.addBytes(record, record.length);
  }
}
