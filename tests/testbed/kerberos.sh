# What the services that take Kerberos share: MIT's KDC for the realm TESTBED.
export KRB5_CONFIG=$RUN/conf/krb5.conf KRB5_KDC_PROFILE=$RUN/conf/krb5.conf PATH=$PATH:/usr/sbin

# make_realm PORT SERVICE... puts each SERVICE/localhost in $RUN/service.keytab. conf/user.keytab gets
# the principals user and brief, whose tickets last for three seconds.
make_realm() {
  local service
  cat >"$KRB5_CONFIG" <<CONFIGURATION
[libdefaults]
  default_realm = TESTBED
  dns_lookup_kdc = false
  dns_canonicalize_hostname = false
  udp_preference_limit = 1
[kdcdefaults]
  kdc_listen = 127.0.0.1:$1
  kdc_tcp_listen = 127.0.0.1:$1
[realms]
  TESTBED = {
    kdc = 127.0.0.1:$1
    database_name = $RUN/principals
    key_stash_file = $RUN/stash
  }
[logging]
  kdc = FILE:$RUN/kdc.log
CONFIGURATION
  kdb5_util create -s -P testbed
  for service in "${@:2}"; do
    kadmin.local addprinc -randkey "$service/localhost"
    kadmin.local ktadd -k "$RUN/service.keytab" "$service/localhost"
  done
  kadmin.local addprinc -randkey user
  kadmin.local addprinc -randkey -maxlife "3 seconds" brief
  kadmin.local ktadd -k "$RUN/conf/user.keytab" user brief
}
