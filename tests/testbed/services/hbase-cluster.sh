# An HBase for faults: it keeps its data on the service hdfs, and has a second region server in a JVM of
# its own, short leases and quotas. ZooKeeper 2182, master 16001, region servers 16021 and 16031.

source "$HERE/services/hbase.sh"
LIB=$TESTBED_HOME/lib/hbase
PORT_SHIFT=1
SITE=(hbase.client.scanner.timeout.period=1000 hbase.server.thread.wakefrequency=200
  hbase.quota.enabled=true hbase.quota.refresh.period=1000 hbase.lease.recovery.first.timeout=200
  hbase.lease.recovery.pause=200 hbase.split.wal.zk.coordinated=false dfs.replication=1
  hbase.client.meta.scanner.timeout.period=60000)

start_second_server() {
  spawn_hbase regionserver.HRegionServer -XX:TieredStopAtLevel=1 -Xbootclasspath/a:"$RUN/second"
}

start() {
  ROOT_FOLDER=hdfs://127.0.0.1:8020/hbase-$$ configure
  spawn_hbase master.HMaster -XX:TieredStopAtLevel=1
  mkdir "$RUN/second"
  sed 's/>16021</>16031</; s|</configuration>|<property><name>hbase.cluster.distributed</name><value>true</value></property>&|' \
    "$RUN/conf/hbase-site.xml" >"$RUN/second/hbase-site.xml"
  until port_open 16001; do running && sleep 0.2 || return; done
  start_second_server
}

ready() { grep -q 'Master has completed initialization' "$RUN/log" && grep -q 'Serving as localhost,16031' "$RUN/log"; }

# run crash kills the second region server and starts it again. The other commands are the shell's.
run() {
  [[ ${1:-} == crash ]] || { shell "$@"; return; }
  kill -KILL -- "-$(tail -1 "$RUN/pids")"
  sed -i '$d' "$RUN/pids"
  start_second_server
}
