package example;

import java.util.Arrays;
import java.util.List;
import org.apache.hadoop.hive.hbase.AbstractHBaseKeyFactory;
import org.apache.hadoop.hive.serde2.lazy.ByteArrayRef;
import org.apache.hadoop.hive.serde2.lazy.LazyObjectBase;
import org.apache.hadoop.hive.serde2.objectinspector.ObjectInspector;
import org.apache.hadoop.hive.serde2.objectinspector.StructField;
import org.apache.hadoop.hive.serde2.objectinspector.StructObjectInspector;
import org.apache.hadoop.hive.serde2.typeinfo.TypeInfo;
import org.apache.hadoop.hive.serde2.typeinfo.TypeInfoUtils;

/** A row key "second--first" for a struct of two strings. */
public class SwappedKey extends AbstractHBaseKeyFactory {
  public ObjectInspector createKeyObjectInspector(TypeInfo type) {
    return TypeInfoUtils.getStandardJavaObjectInspectorFromTypeInfo(type);
  }

  public LazyObjectBase createKey(ObjectInspector inspector) {
    return new LazyObjectBase() {
      private String[] parts;

      public void init(ByteArrayRef bytes, int start, int length) {
        parts = new String(bytes.getData(), start, length).split("--");
      }

      public void setNull() {}

      public Object getObject() {
        return Arrays.asList(parts[1], parts[0]);
      }
    };
  }

  public byte[] serializeKey(Object key, StructField field) {
    List<Object> parts =
        ((StructObjectInspector) field.getFieldObjectInspector()).getStructFieldsDataAsList(key);
    return (parts.get(1) + "--" + parts.get(0)).getBytes();
  }
}
