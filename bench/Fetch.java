import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;

/**
 * Fetch URL PASSWORD STATEMENT... reads every value through JDBC. For each statement it prints the
 * seconds, the seconds of its own thread's CPU, and a digest of the values.
 */
public class Fetch {
  public static void main(String[] arguments) throws SQLException {
    ThreadMXBean threads = ManagementFactory.getThreadMXBean();
    try (Connection connection = DriverManager.getConnection(arguments[0], "hive", arguments[1])) {
      for (int i = 2; i < arguments.length; i++) {
        long start = System.nanoTime();
        long startOfCpu = threads.getCurrentThreadCpuTime();
        long digest = run(connection, arguments[i]);
        double cpuSeconds = (threads.getCurrentThreadCpuTime() - startOfCpu) / 1e9;
        System.out.println((System.nanoTime() - start) / 1e9 + " " + cpuSeconds + " " + digest);
      }
    }
  }

  private static long run(Connection connection, String text) throws SQLException {
    try (Statement statement = connection.createStatement()) {
      statement.setFetchSize(10000);
      return statement.execute(text) ? digest(statement.getResultSet()) : 0;
    }
  }

  private static long digest(ResultSet rows) throws SQLException {
    int columnCount = rows.getMetaData().getColumnCount();
    long digest = 0;
    while (rows.next()) {
      for (int column = 1; column <= columnCount; column++) {
        digest = digest * 31 + rows.getObject(column).hashCode();
      }
    }
    return digest;
  }
}
