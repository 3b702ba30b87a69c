# Argo CD's config management plugin. docs/gitops.md says where the settings go.
#
# Argo CD quotes the whole command before each error, so the script is short, and its reasons are here:
# - Argo CD shows nothing of a command that succeeds, so a warning fails it. Those that time alone can bring do not.
# - The sidecar's /tmp holds other Applications' repositories, so an Application may name only files of its own folder.
# - `eval` sees only a parameter's name and position, and never its value.
# - With the destination as both home and target, only objects without a namespace go there, as Argo CD has it. Argo CD
#   knows each kind's scope, and corrects a wrong guess.
# - Argo CD reads subfolders only if an Application says so, and the plugin is not told. A guess would add or prune objects.
# - Only a Blueprint can be packed. `explain` starts a line with `KIND NAMESPACE/NAME` for each Operand.
apiVersion: argoproj.io/v1alpha1
kind: ConfigManagementPlugin
metadata:
  name: fitout
spec:
  parameters:
    static:
      - name: flags
        title: Flags of `fitout render`, each as --NAME or --NAME=VALUE
        collectionType: array
      - name: recurse
        title: Whether plain manifests in subfolders are read, as true or false
      - name: helm-values
        title: Values files of a Helm chart
        collectionType: array
      - name: helm-release
        title: Name of a Helm chart's release, if not the Application's
  generate:
    command: [sh, -ec]
    args:
      - |
        fail() { printf 'error: %s\n' "$1" >&2; exit 1; }
        item() { eval "[ \"\${PARAM_$1_$i+set}\" ] && value=\$PARAM_$1_$i" && i=$((i + 1)); }
        own() { case ,$1 in *,/* | *..* | *[:\"]*) fail "$1 is outside the Application's folder; link to it instead" ;; esac; }
        names_file() { case $1 in --with=* | --images=* | --overrides=* | --lock=* | --*ca-bundle=*) ;; *) return 1 ;; esac; }
        run() { printf '%s\n' "$input" | fitout "$@"; }
        list() {
          for file in "$1"/*; do
            case $named in *"|$file|"* | *"|${file#./}|"*) continue ;; esac
            case $file in
              ./fitout-config.*) ;;
              *.jsonnet) fail "$file is Jsonnet, which the plugin does not render" ;;
              *.yaml | *.yml | *.json) grep -qF +argocd:skip-file-rendering "$file" || printf '%s\n' "$file" ;;
              *)
                [ -d "$file" ] && [ "$PARAM_RECURSE" != false ] || continue
                if [ -L "$file" ]; then printf '%s/\n' "$file"; else list "$file"; fi ;;
            esac
          done
        }
        export -p | while read -r _ name; do
          case $name in
            PARAM_FLAGS_[0-9]* | PARAM_HELM_VALUES_[0-9]* | PARAM_HELM_RELEASE=* | PARAM_RECURSE=*) ;;
            PARAM_* | ARGOCD_ENV_*) fail "${name%%=*} is not read; the parameters are the arrays flags and helm-values, and the strings helm-release and recurse" ;;
          esac
        done

        input= files= named= kind=plain namespace=$ARGOCD_APP_NAMESPACE helm=$PARAM_HELM_VALUES_0$PARAM_HELM_RELEASE
        if [ -f kustomization.yaml ] || [ -f kustomization.yml ] || [ -f Kustomization ]; then
          input=$(kustomize build .)
          set -- -
        elif [ -f Chart.yaml ]; then
          i=0 helm=
          while item HELM_VALUES; do own "$value"; set -- "$@" "--values=./$value"; done
          input=$(helm template --include-crds --skip-tests "--name-template=${PARAM_HELM_RELEASE:-${ARGOCD_APP_NAME#*_}}" \
            ${namespace:+"--namespace=$namespace"} ${KUBE_VERSION:+"--kube-version=$KUBE_VERSION"} \
            ${KUBE_API_VERSIONS:+"--api-versions=$KUBE_API_VERSIONS"} "$@" .)
          set -- -
        elif fitout pack . >/dev/null 2>&1; then
          kind=blueprint
          set -- .
        else
          i=0
          while item FLAGS; do if names_file "$value"; then named="$named|${value#*=}|"; fi; done
          files=$(list .)
          [ "$files" ] || fail "the folder holds no YAML or JSON file"
          while IFS= read -r file; do set -- "$@" "$file"; done <<END
        $files
        END
        fi
        [ -z "$helm" ] || fail "helm-values and helm-release need a Helm chart"
        if [ $kind = plain ] && run pack "$@" >/dev/null 2>&1; then kind=blueprint; fi

        for file in fitout-config.*; do [ ! -f "$file" ] || set -- "$@" "--with=$file"; done
        for file in fitout-*.pem fitout-*.crt; do [ ! -f "$file" ] || set -- "$@" "--ca-bundle=$file"; done
        if [ -d "$FITOUT_SETTINGS" ]; then
          if [ -f "$FITOUT_SETTINGS/flags" ]; then
            while read -r value || [ "$value" ]; do
              case $value in '' | '#'*) ;; *) set -- "$@" "$value" ;; esac
            done <"$FITOUT_SETTINGS/flags"
          fi
          for file in "$FITOUT_SETTINGS"/*; do
            case $file:$* in */flags:* | *:*"$file"*) ;; *) [ ! -f "$file" ] || fail "no flag of fitout-settings names $file" ;; esac
          done
        fi
        i=0
        while item FLAGS; do
          if names_file "$value"; then own "${value#*=}"; fi
          case $value in
            --help | --output*) fail "$value is not for an Application" ;;
            --namespace=* | --from-namespace=*) namespace= ;;
            --plain) kind=plain ;;
            --[a-z]*) ;;
            *) fail "write each flag as --NAME or --NAME=VALUE, not as: $value" ;;
          esac
          [ "$value" = --strict ] || set -- "$@" "$value"
        done
        set -- "$@" --strict --allow=ca-expiring,ca-expired,image-override-lapsed

        if [ $kind = blueprint ]; then
          set -- "$@" ${KUBE_VERSION:+"--kube-version=$KUBE_VERSION"} ${KUBE_API_VERSIONS:+"--api-versions=$KUBE_API_VERSIONS"}
          homes=$(run explain "$@" 2>/dev/null | while IFS= read -r line; do
            case $line in '' | ' '*) ;; *' default/'*) echo default ;; *) echo other ;; esac
          done)
          case ${namespace:-default}:$homes in
            default:*) ;;
            *:*default*other* | *:*other*default*) fail "give each Operand a namespace other than default" ;;
            *:default*) set -- "$@" "--namespace=$namespace" ;;
          esac
        elif [ "$namespace" ]; then
          set -- "$@" "--namespace=$namespace" "--from-namespace=$namespace" --allow=scope-guessed
        fi
        output=$(run render "$@")
        case $PARAM_RECURSE in
          true | false) ;;
          *) ! printf '%s\n' "$files" | grep -q '/.*/' || fail "subfolders hold manifests; set the parameter recurse to true or false" ;;
        esac
        printf '%s\n' "$output"
