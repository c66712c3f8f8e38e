import java.net.InetSocketAddress;
import java.util.*;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hive.metastore.*;
import org.apache.hadoop.hive.metastore.api.ThriftHiveMetastore;
import org.apache.hadoop.hive.metastore.conf.MetastoreConf;
import org.apache.hadoop.hive.metastore.security.HadoopThriftAuthBridge;
import org.apache.hadoop.hive.metastore.security.TUGIContainingTransport;
import org.apache.hadoop.hive.metastore.txn.TxnDbUtil;
import org.apache.thrift.TProcessor;
import org.apache.thrift.server.TThreadPoolServer;
import org.apache.thrift.transport.*;

/** Serves Hive 3's metastore on 127.0.0.1, plainly and with Kerberos. Its own main method listens everywhere. */
public class Metastore {
  public static void main(String[] args) throws Exception {
    Configuration settings = MetastoreConf.newMetastoreConf();
    TxnDbUtil.prepDb(settings);
    IHMSHandler handler = RetryingHMSHandler.getProxy(settings, new HiveMetaStore.HMSHandler("testbed", settings, false), false);
    HadoopThriftAuthBridge.Server kerberos = HadoopThriftAuthBridge.getBridge().createServer(args[0], "hive/localhost@TESTBED", "");
    Map<String, String> protection = Collections.singletonMap("javax.security.sasl.qop", "auth-conf,auth");
    serve(9085, kerberos.wrapProcessor(new ThriftHiveMetastore.Processor<>(handler)), kerberos.createTransportFactory(protection));
    serve(9084, new TUGIBasedProcessor<>(handler), new TUGIContainingTransport.Factory());
  }

  static void serve(int port, TProcessor processor, TTransportFactory transports) throws Exception {
    TServerSocket socket = new TServerSocket(new InetSocketAddress("127.0.0.1", port));
    new Thread(new TThreadPoolServer(new TThreadPoolServer.Args(socket).processor(processor).transportFactory(transports))::serve).start();
  }
}
