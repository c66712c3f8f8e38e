# Hive 3.1.3's metastore, with the tables for locks: on 9084, and with Kerberos on 9085 (KDC 18889).
# The service hive3 uses it after SET hive.metastore.uris.

PORT=9084
LIB=$TESTBED_HOME/lib/hive3
source "$HERE/hive/common.sh"
source "$HERE/kerberos.sh"

installed() { "$HERE/testbed" install hive3; }

start() {
  configure hive.support.concurrency=true
  site_xml hadoop.security.authentication=kerberos >"$RUN/conf/core-site.xml"
  make_realm 18889 hive >>"$RUN/log" 2>&1
  spawn krb5kdc -n
  "$LIB/jdk/bin/javac" -proc:none -cp "$LIB/*" -d "$RUN/conf" "$HERE/metastore/Metastore.java"
  server 1g -XX:TieredStopAtLevel=1 -Djava.security.krb5.conf="$KRB5_CONFIG" Metastore "$RUN/service.keytab"
}

run() { echo "$RUN/conf"; }
