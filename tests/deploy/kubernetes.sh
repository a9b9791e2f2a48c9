# shellcheck shell=bash
# A real kube-apiserver, and a stand-in for the kubelet that runs its pods under podman.
source tests/deploy/checks.sh

kubernetes_tools=$clrprobe_cache/kubernetes

# Debian's Prometheus is built without discovery in Kubernetes.
require_kubernetes_tools() {
    [[ -x $kubernetes_tools/bin/prometheus ]] && return
    local conda
    conda=$(command -v micromamba || command -v conda) ||
        die "kube-apiserver and other tools come from conda-forge; put micromamba or conda on PATH"
    say "Installing kube-apiserver, kubectl, etcd, compose and Prometheus from conda-forge in $kubernetes_tools"
    "$conda" create -y -q -p "$kubernetes_tools" --override-channels -c conda-forge \
        kubernetes-server kubernetes-client etcd docker-compose prometheus >&2
}

kubectl() {
    "$kubernetes_tools/bin/kubectl" --kubeconfig /dev/null --cache-dir "$scratch/cluster/cache" \
        --server https://127.0.0.1:6443 --certificate-authority "$scratch/cluster/apiserver.crt" \
        --tls-server-name kubernetes --token admin --namespace restricted --warnings-as-errors "$@"
}

# Pod Security only warns about a Deployment, which the kubectl above takes for an error.
start_cluster() {
    local folder=$scratch/cluster
    mkdir "$folder"
    openssl genrsa -out "$folder/accounts.key" 2048
    echo admin,admin,1,system:masters >"$folder/tokens.csv"
    "$kubernetes_tools/bin/etcd" --data-dir "$folder/etcd" --unsafe-no-fsync &>"$folder/etcd.log" &
    "$kubernetes_tools/bin/kube-apiserver" --etcd-servers http://127.0.0.1:2379 --bind-address 127.0.0.1 \
        --advertise-address 192.0.2.1 --endpoint-reconciler-type none --cert-dir "$folder" \
        --token-auth-file "$folder/tokens.csv" --service-account-key-file "$folder/accounts.key" \
        --service-account-signing-key-file "$folder/accounts.key" \
        --service-account-issuer https://localhost --service-cluster-ip-range 10.0.0.0/24 \
        --disable-admission-plugins ServiceAccount &>"$folder/apiserver.log" &
    await kubectl get --raw /readyz
    kubectl create namespace restricted
    kubectl label namespace restricted pod-security.kubernetes.io/{enforce,warn}=restricted
} >/dev/null

# workload NAME: prints the Deployment, StatefulSet or Job of that name.
workload() {
    kubectl get deployment,statefulset,job --field-selector "metadata.name=$1" -o json | jq -e '.items[0]'
}

# create_pod WORKLOAD: as its controller would, but under the workload's own name.
create_pod() {
    kubectl delete pod "$1" --ignore-not-found
    workload "$1" |
        jq '{apiVersion: "v1", kind: "Pod", metadata: {name: .metadata.name}, spec: .spec.template.spec}' |
        kubectl create -f -
} >/dev/null

# make_volumes POD_FILE FOLDER: with the modes that the kubelet gives them, which podman does not.
make_volumes() {
    local volume source key value
    while read -r volume source; do
        if [[ -z $source ]]; then
            install -d -m 777 "$2/$volume"
            continue
        fi
        install -d -m 755 "$2/$volume"
        kubectl get "$source" -o json | jq -r '.kind as $kind | .data | to_entries[] |
            "\(.key) \(if $kind == "Secret" then .value else .value | @base64 end)"' |
            while read -r key value; do
                base64 -d <<<"$value" | install -m 644 /dev/stdin "$2/$volume/$key"
            done
    done < <(jq -r '.spec.volumes[]? | "\(.name) \((.secret | values | "secret/\(.secretName)") //
        (.configMap | values | "configmap/\(.name)") // "")"' "$1")
}

# run_pod WORKLOAD: runs its pod as the server admitted it. Its containers are WORKLOAD-NAME.
run_pod() {
    local folder
    folder=$(mktemp -d -p "$scratch")
    remove_containers
    create_pod "$1"
    kubectl get pod "$1" -o json >"$folder/pod.json"
    make_volumes "$folder/pod.json" "$folder"
    # podman would restart init containers too. It knows no native sidecar, and would wait for its end.
    jq --arg folder "$folder" '.spec.restartPolicy = "Never" |
        .spec.containers += [.spec.initContainers[]? | select(.restartPolicy) | del(.restartPolicy)] |
        del(.spec.initContainers[]? | select(.restartPolicy)) |
        .spec.volumes[]? |= {name, hostPath: {path: "\($folder)/\(.name)"}}' \
        "$folder/pod.json" >"$folder/play.json"
    podman kube play --quiet "$folder/play.json" >"$folder/log" 2>&1 || die "$(cat "$folder/log")"
}

pod_address() {
    podman inspect -f '{{range .NetworkSettings.Networks}}{{.IPAddress}}{{end}}' "$1"
}

# start_prometheus CONFIG POD: as if it ran in the cluster, where the pod has its address.
start_prometheus() {
    local account=/run/secrets/kubernetes.io/serviceaccount # This /run is the test's own.
    kubectl patch pod "$2" --subresource status >/dev/null \
        -p "{\"status\":{\"phase\":\"Running\",\"podIP\":\"$(pod_address "$2-clrprobe")\"}}"
    install -D "$scratch/cluster/apiserver.crt" "$account/ca.crt"
    printf admin >"$account/token"
    env -i KUBERNETES_SERVICE_HOST=127.0.0.1 KUBERNETES_SERVICE_PORT=6443 "$kubernetes_tools/bin/prometheus" \
        --config.file "$1" --storage.tsdb.path "$scratch/prometheus" --web.listen-address 127.0.0.1:9090 \
        --log.level warn &
}

# query_prometheus EXPRESSION: prints the series as JSON, and fails if there is none.
query_prometheus() {
    command curl --noproxy '*' -sS http://127.0.0.1:9090/api/v1/query --data-urlencode "query=$1" |
        jq -e '.data.result[]'
}

# run_probes POD: the sidecar's, from outside the pod. Prints each status.
run_probes() {
    local url
    kubectl get pod "$1" -o json | jq -r --arg host "$(pod_address "$1-clrprobe")" '
        .spec.initContainers[] | select(.name == "clrprobe") | (.startupProbe, .livenessProbe) | values |
        .httpGet | "\(.scheme)://\($host):\(.port)\(.path)"' |
        while read -r url; do
            command curl --noproxy '*' --insecure --silent -o /dev/null -w '%{http_code}\n' "$url"
        done | xargs
}

# run_ephemeral_container POD: runs the one that `kubectl debug` added, as POD-clrprobe.
run_ephemeral_container() {
    local options
    mapfile -t options < <(kubectl get pod "$1" -o json | jq -r --arg pod "$1" '
        .spec.ephemeralContainers[0] | "container:\($pod)-\(.targetContainerName)" as $app |
        "--name=\($pod)-\(.name)", "--pod=\($pod)", "--pid=\($app)",
        (.securityContext | "--user=\(.runAsUser):\(.runAsGroup)",
            "--cap-drop=\(.capabilities.drop[]?)", "--cap-add=\(.capabilities.add[]?)"),
        (.env[] | "--env=\(.name)=\(.value)"), "--entrypoint=\(.command | tojson)", .image')
    podman run --detach --pull=never --memory 128m --security-opt no-new-privileges "${options[@]}" >/dev/null
}
