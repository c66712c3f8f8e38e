package osmia;

import java.util.LinkedHashMap;
import java.util.Map;
import org.apache.thrift.TBase;
import org.apache.thrift.meta_data.FieldMetaData;
import org.apache.thrift.meta_data.FieldValueMetaData;
import org.apache.thrift.meta_data.ListMetaData;
import org.apache.thrift.meta_data.MapMetaData;
import org.apache.thrift.meta_data.SetMetaData;
import org.apache.thrift.meta_data.StructMetaData;
import org.apache.thrift.protocol.TType;

/** Writes the definition that a Thrift class was generated from, so its rows need no JVM. */
final class ThriftSchema {
  private static final String[] PLAIN_TYPES = {
    null, null, "bool", "byte", "double", null, "i16", null, "i32", null, "i64", "string"
  };

  private final Map<Class<?>, String> definitions = new LinkedHashMap<>();

  static String of(Class<?> type) {
    ThriftSchema schema = new ThriftSchema();
    schema.define(type);
    return String.join("", schema.definitions.values());
  }

  @SuppressWarnings({"unchecked", "rawtypes"})
  private String define(Class<?> type) {
    if (definitions.putIfAbsent(type, "") == null) {
      StringBuilder text = new StringBuilder("struct " + type.getSimpleName() + " { ");
      Map<? extends org.apache.thrift.TFieldIdEnum, FieldMetaData> fields =
          FieldMetaData.getStructMetaDataMap((Class) type.asSubclass(TBase.class));
      fields.forEach(
          (id, field) ->
              text.append(id.getThriftFieldId() + ": " + nameOf(field.valueMetaData))
                  .append(" " + field.fieldName + " "));
      definitions.put(type, text + "} ");
    }
    return type.getSimpleName();
  }

  private String nameOf(FieldValueMetaData value) {
    if (value instanceof StructMetaData) {
      return define(((StructMetaData) value).structClass);
    } else if (value instanceof ListMetaData) {
      return "list<" + nameOf(((ListMetaData) value).elemMetaData) + ">";
    } else if (value instanceof SetMetaData) {
      return "set<" + nameOf(((SetMetaData) value).elemMetaData) + ">";
    } else if (value instanceof MapMetaData) {
      MapMetaData map = (MapMetaData) value;
      return "map<" + nameOf(map.keyMetaData) + "," + nameOf(map.valueMetaData) + ">";
    } else if (value.type == TType.ENUM) {
      return "i32";
    } else if (value.type >= PLAIN_TYPES.length) {
      throw new IllegalArgumentException("the class does not describe " + value.getTypedefName());
    }
    return value.isBinary() ? "binary" : PLAIN_TYPES[value.type];
  }
}
