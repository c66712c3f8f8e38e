# An HDFS that takes only Kerberos: WebHDFS on localhost:9880, KDC 18890. The principal user is its
# superuser. conf/ has its settings, krb5.conf and user.keytab.

source "$HERE/services/hdfs.sh"
source "$HERE/kerberos.sh"
LIB=$TESTBED_HOME/lib/hdfs

start() {
  mkdir -p "$RUN/conf"
  make_realm 18890 hdfs HTTP >>"$RUN/log" 2>&1
  spawn krb5kdc -n
  echo testbed >"$RUN/secret"
  CORE_SITE=(hadoop.security.authentication=kerberos hadoop.http.authentication.type=kerberos
    hadoop.http.authentication.kerberos.{principal=HTTP/localhost@TESTBED,keytab="$RUN/service.keytab"}
    hadoop.http.authentication.signature.secret.file="$RUN/secret"
    hadoop.http.filter.initializers=org.apache.hadoop.security.AuthenticationFilterInitializer
    "hadoop.user.group.static.mapping.overrides=user=supergroup")
  HDFS_SITE=(dfs.{namenode,datanode}.{kerberos.principal=hdfs/localhost@TESTBED,keytab.file="$RUN/service.keytab"}
    dfs.web.authentication.kerberos.principal=HTTP/localhost@TESTBED dfs.block.access.token.enable=true
    ignore.secure.ports.for.testing=true)
  start_nodes localhost 10 -XX:TieredStopAtLevel=1 -Djava.security.krb5.conf="$KRB5_CONFIG"
}

run() { echo "$RUN/conf"; }
