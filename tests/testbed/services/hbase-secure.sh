# An HBase that takes only Kerberos, with MIT's KDC for the realm TESTBED. KDC 18888, ZooKeeper 2183,
# master 16002, region server 16022. The server offers every protection.
# conf/ has hbase-site.xml, krb5.conf, and user.keytab for the principals user and brief, whose tickets
# last for three seconds.

source "$HERE/services/hbase.sh"
LIB=$TESTBED_HOME/lib/hbase
PORT_SHIFT=2
SITE=(hbase.security.authentication=kerberos "hbase.rpc.protection=privacy,integrity,authentication"
  hbase.coprocessor.region.classes=org.apache.hadoop.hbase.security.token.TokenProvider
  hbase.{master,regionserver}.kerberos.principal=hbase/localhost@TESTBED
  hbase.{master,regionserver}.keytab.file="$RUN/service.keytab")
source "$HERE/kerberos.sh"

start() {
  configure
  site_xml hadoop.security.authentication=kerberos >"$RUN/conf/core-site.xml"
  make_realm 18888 hbase >>"$RUN/log" 2>&1
  spawn krb5kdc -n
  spawn_hbase master.HMaster -XX:TieredStopAtLevel=1
}
