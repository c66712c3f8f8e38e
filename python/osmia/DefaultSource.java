package osmia;

import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.spark.sql.connector.catalog.SupportsRead;
import org.apache.spark.sql.connector.catalog.SupportsWrite;
import org.apache.spark.sql.connector.catalog.Table;
import org.apache.spark.sql.connector.catalog.TableCapability;
import org.apache.spark.sql.connector.catalog.TableProvider;
import org.apache.spark.sql.connector.expressions.Transform;
import org.apache.spark.sql.connector.read.Scan;
import org.apache.spark.sql.connector.read.ScanBuilder;
import org.apache.spark.sql.connector.read.SupportsPushDownFilters;
import org.apache.spark.sql.connector.read.SupportsPushDownRequiredColumns;
import org.apache.spark.sql.connector.write.LogicalWriteInfo;
import org.apache.spark.sql.connector.write.WriteBuilder;
import org.apache.spark.sql.execution.datasources.v2.python.PythonDataSourceV2;
import org.apache.spark.sql.sources.Filter;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.util.CaseInsensitiveStringMap;

/**
 * What format("osmia") finds. It gives each scan a source of its own from spark.py, with only the
 * columns that are used. Spark would share one among all the scans of a data frame, which then all
 * get the filters of the last.
 */
public final class DefaultSource implements TableProvider {
    private static PythonDataSourceV2 newSource() {
        PythonDataSourceV2 source = new PythonDataSourceV2();
        source.setShortName("osmia_tasks");
        return source;
    }

    private static Table newTable(StructType schema) {
        return newSource().getTable(schema, new Transform[0], Map.of());
    }

    @Override
    public StructType inferSchema(CaseInsensitiveStringMap options) {
        return newSource().inferSchema(options);
    }

    @Override
    public boolean supportsExternalMetadata() {
        return true;
    }

    @Override
    public Table getTable(StructType schema, Transform[] parts, Map<String, String> options) {
        return new OsmiaTable(schema);
    }

    private record OsmiaTable(StructType schema) implements SupportsRead, SupportsWrite {
        @Override
        public String name() {
            return "osmia";
        }

        @Override
        public Set<TableCapability> capabilities() {
            return Set.of(
                    TableCapability.BATCH_READ,
                    TableCapability.BATCH_WRITE,
                    TableCapability.TRUNCATE);
        }

        @Override
        public ScanBuilder newScanBuilder(CaseInsensitiveStringMap options) {
            return new Builder(schema, options);
        }

        @Override
        public WriteBuilder newWriteBuilder(LogicalWriteInfo write) {
            return ((SupportsWrite) newTable(schema)).newWriteBuilder(write);
        }
    }

    private static final class Builder
            implements SupportsPushDownFilters, SupportsPushDownRequiredColumns {
        private final CaseInsensitiveStringMap options;
        private StructType schema;
        private Filter[] filters = {};

        Builder(StructType schema, CaseInsensitiveStringMap options) {
            this.schema = schema;
            this.options = options;
        }

        /** Spark checks them all again. */
        @Override
        public Filter[] pushFilters(Filter[] offered) {
            filters = offered;
            return offered;
        }

        @Override
        public Filter[] pushedFilters() {
            return filters;
        }

        /** Whole columns, and at least one, to count the rows by. */
        @Override
        public void pruneColumns(StructType required) {
            StructField[] all = schema.fields();
            List<String> names =
                    required.isEmpty() ? List.of(all[0].name()) : List.of(required.names());
            Stream<StructField> kept = Stream.of(all).filter(each -> names.contains(each.name()));
            schema = new StructType(kept.toArray(StructField[]::new));
        }

        @Override
        public Scan build() {
            ScanBuilder builder = ((SupportsRead) newTable(schema)).newScanBuilder(options);
            ((SupportsPushDownFilters) builder).pushFilters(filters);
            return builder.build();
        }
    }
}
