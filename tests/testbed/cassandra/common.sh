# What the Cassandra services share. They use one installation.
CASSANDRA=$TESTBED_HOME/lib/cassandra

# configure_node FOLDER ADDRESS SEED writes a node's settings, with those on stdin after them.
configure_node() {
  mkdir -p "$1"
  {
    cat <<YAML
endpoint_snitch: SimpleSnitch
commitlog_sync: periodic
commitlog_sync_period: 10s
listen_address: $2
rpc_address: $2
seed_provider:
  - class_name: org.apache.cassandra.locator.SimpleSeedProvider
    parameters: [{seeds: "$3"}]
auto_snapshot: false
YAML
    cat
  } >"$1/cassandra.yaml"
  echo '<configuration><appender name="out" class="ch.qos.logback.core.ConsoleAppender"><encoder>
    <pattern>%d %p %logger{0}: %m%n</pattern></encoder></appender>
    <root level="INFO"><appender-ref ref="out"/></root></configuration>' >"$1/logback.xml"
}

# start_node FOLDER JVM_OPTION...
start_node() {
  # shellcheck disable=SC2046
  spawn java "${@:2}" -javaagent:"$(echo "$CASSANDRA"/jamm-*.jar)" \
    $(opens java.io java.nio java.net java.lang java.lang.reflect java.util java.util.concurrent \
      java.util.concurrent.atomic java.math sun.nio.ch jdk.internal.misc jdk.internal.ref) \
    --add-exports=java.rmi/sun.rmi.registry=ALL-UNNAMED \
    -Dcassandra.config="file://$1/cassandra.yaml" -Dcassandra.storagedir="$1/data" \
    -Dcassandra-foreground=true -Dcassandra.skip_wait_for_gossip_to_settle=0 \
    -Dlogback.configurationFile="$1/logback.xml" -cp "$CASSANDRA/*" \
    org.apache.cassandra.service.CassandraDaemon
}

# cassandra_shell [COMMAND...] runs commands of Shell.java, one per argument or per line of input.
cassandra_shell() {
  java -Dfile.encoding=UTF-8 -Dstdout.encoding=UTF-8 "${DRIVER[@]/#/-Ddatastax-java-driver.}" \
    -cp "$CASSANDRA/driver/*" "$HERE/cassandra/Shell.java" "$@"
}

# The driver otherwise waits a second after each change of the schema.
DRIVER=(advanced.metadata.schema.debouncer.window=1ms)
