# An HBase that takes only Kerberos, with MIT's KDC for the realm TESTBED. KDC 18888, ZooKeeper 2183,
# master 16002, region server 16022. The server offers every protection.
# conf/ has hbase-site.xml, krb5.conf, and user.keytab for the principals user and brief, whose tickets
# last for three seconds.

source "$HERE/services/hbase.sh"
LIB=$TESTBED_HOME/lib/hbase
PORT_SHIFT=2
SITE=(hbase.security.authentication=kerberos "hbase.rpc.protection=privacy,integrity,authentication"
  hbase.{master,regionserver}.kerberos.principal=hbase/localhost@TESTBED
  hbase.{master,regionserver}.keytab.file="$RUN/hbase.keytab")
export KRB5_CONFIG=$RUN/conf/krb5.conf KRB5_KDC_PROFILE=$RUN/conf/krb5.conf PATH=$PATH:/usr/sbin

make_realm() {
  cat >"$KRB5_CONFIG" <<CONFIGURATION
[libdefaults]
  default_realm = TESTBED
  dns_lookup_kdc = false
  dns_canonicalize_hostname = false
  udp_preference_limit = 1
[kdcdefaults]
  kdc_listen = 127.0.0.1:18888
  kdc_tcp_listen = 127.0.0.1:18888
[realms]
  TESTBED = {
    kdc = 127.0.0.1:18888
    database_name = $RUN/principals
    key_stash_file = $RUN/stash
  }
[logging]
  kdc = FILE:$RUN/kdc.log
CONFIGURATION
  kdb5_util create -s -P testbed
  kadmin.local addprinc -randkey hbase/localhost
  kadmin.local ktadd -k "$RUN/hbase.keytab" hbase/localhost
  kadmin.local addprinc -randkey user
  kadmin.local addprinc -randkey -maxlife "3 seconds" brief
  kadmin.local ktadd -k "$RUN/conf/user.keytab" user brief
}

start() {
  configure
  site_xml hadoop.security.authentication=kerberos >"$RUN/conf/core-site.xml"
  make_realm >>"$RUN/log" 2>&1
  spawn krb5kdc -n
  spawn_hbase master.HMaster -XX:TieredStopAtLevel=1
}
