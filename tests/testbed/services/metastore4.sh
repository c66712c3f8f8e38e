# Hive 4.0.1's metastore with its whole schema, and so with the tables for locks.

PORT=9086
OWN=$LIB
LIB=$TESTBED_HOME/lib/hive
source "$HERE/hive/common.sh"

installed() {
  "$HERE/testbed" install hive
  [[ -s $OWN/schema.sql ]] && return
  local artifact
  for artifact in derby:derbytools:10.14.2.0 hive:hive-standalone-metastore-server:4.0.1:tar.gz:bin; do
    mvn -q -B dependency:copy -Dartifact="org.apache.$artifact" -DoutputDirectory="$OWN" >&2
  done
  tar -xOf "$OWN"/*.tar.gz --wildcards '*/derby/hive-schema-4.0.0.derby.sql' >"$OWN/schema.sql"
  rm "$OWN"/*.tar.gz
}

start() {
  configure metastore.thrift.bind.host=127.0.0.1 metastore.thrift.port=$PORT \
    datanucleus.schema.autoCreateAll=false
  (cd "$RUN" && "${JAVA[@]}" -XX:TieredStopAtLevel=1 -Dderby.system.durability=test \
    -Dij.database='jdbc:derby:metastore;create=true' -cp "$OWN/*:$(echo "$LIB"/derby-*.jar)" \
    org.apache.derby.tools.ij "$OWN/schema.sql" >>log)
  server 1g -XX:TieredStopAtLevel=1 org.apache.hadoop.hive.metastore.HiveMetaStore
}
