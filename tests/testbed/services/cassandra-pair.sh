# Two Cassandra nodes, 127.0.0.2 and 127.0.0.3, with CQL on 9142, that a test may kill and restart.
# They ask for a password (cassandra, cassandra), offer TLS with $RUN/node.pem, and sync each write.
# shellcheck source=/dev/null
source "$HERE/cassandra/common.sh"

install() { "$HERE/testbed" install cassandra; }

start_member() {
  start_node "$RUN/$1" -Xmx768m -XX:+UseSerialGC -XX:TieredStopAtLevel=1 -Xverify:none \
    -Dcassandra.superuser_setup_delay_ms=0 -Dcassandra.ring_delay_ms=1000 \
    -Dcassandra.allow_unsafe_join=true
  tail -1 "$RUN/pids" >"$RUN/$1/pid"
}

start() {
  openssl req -x509 -newkey rsa:2048 -nodes -days 30 -subj /CN=testbed -keyout "$RUN/key.pem" \
    -addext subjectAltName=IP:127.0.0.2,IP:127.0.0.3 -out "$RUN/node.pem" 2>>"$RUN/log"
  cat "$RUN/key.pem" "$RUN/node.pem" >"$RUN/keystore.pem"
  for member in 2 3; do
    configure_node "$RUN/$member" "127.0.0.$member" 127.0.0.2:7100,127.0.0.3:7100 <<YAML
cluster_name: pair
num_tokens: 8
partitioner: org.apache.cassandra.dht.${CASSANDRA_PARTITIONER:-RandomPartitioner}
storage_port: 7100
native_transport_port: 9142
default_keyspace_rf: 2
authenticator: PasswordAuthenticator
auth_read_consistency_level: ONE
client_encryption_options:
  enabled: true
  optional: true
  keystore: $RUN/keystore.pem
  ssl_context_factory: {class_name: org.apache.cassandra.security.PEMBasedSslContextFactory}
YAML
    sed -i 's/sync: periodic/sync: batch/; /sync_period/d' "$RUN/$member/cassandra.yaml"
    start_member "$member"
  done
}

running() { [[ -s $RUN/pids ]] && kill -0 "$(cat "$RUN/2/pid")" 2>/dev/null; }

listens() { (exec 3<>"/dev/tcp/127.0.0.$1/9142") 2>/dev/null; }

ready() { listens 2 && listens 3 && grep -q 'Created default superuser role' "$RUN/log"; }

# run kill N | run start N | run certificate | run [COMMAND...], where N is 2 or 3.
run() {
  DRIVER+=(basic.contact-points.0=127.0.0.2:9142 basic.load-balancing-policy.local-datacenter=datacenter1
    advanced.auth-provider.{class=PlainTextAuthProvider,username=cassandra,password=cassandra})
  case ${1:-} in
    kill) kill -KILL "$(cat "$RUN/$2/pid")" ;;
    start) start_member "$2" ;;
    certificate) echo "$RUN/node.pem" ;;
    *) cassandra_shell "$@" ;;
  esac
}
