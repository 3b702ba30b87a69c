//! Real clients against a TLS server on loopback, with nothing but the rendered ConfigMap and variables.

use crate::pki::{Pki, ROOT, SERVER, Spec, system_roots};
use crate::{documents, inspect};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use std::io::{BufRead, BufReader};
use std::process::{Child, Stdio};

const MOUNT_PATH: &str = "/etc/ssl/certs/ca-bundle";
const POD: &str = "apiVersion: v1\nkind: Pod\nmetadata: {name: p}\nspec: {containers: [{name: c, image: r.example/c:1}]}\n";

const SERVE: &str = "
const read = require('fs').readFileSync;
const server = require('https').createServer({ cert: read('server.pem'), key: read('server.key') }, (_, out) => out.end('hello'));
server.listen(0, '127.0.0.1', () => console.log(server.address().port));
";

/// Takes one user, and tunnels only to the server on loopback. It logs the host that was asked for.
const PROXY: &str = "
const proxy = require('http').createServer().on('connect', ({ url, headers }, client) => {
  client.on('error', () => {});
  if (headers['proxy-authorization'] !== 'Basic ' + btoa('me:p@ss')) return client.end('HTTP/1.1 407 No\\r\\n\\r\\n');
  require('fs').appendFileSync('tunnels', url + '\\n');
  const server = require('net').connect(process.argv[2], '127.0.0.1', () => {
    client.write('HTTP/1.1 200 OK\\r\\n\\r\\n');
    client.pipe(server).pipe(client);
  }).on('error', () => {});
});
proxy.listen(0, '127.0.0.1', () => console.log(proxy.address().port));
";
const CURL: &str = "curl -q --silent --show-error";
const PYTHON: &str =
    "import sys, urllib.request\nprint(urllib.request.urlopen(sys.argv[1]).read().decode())";

struct Server(Child);

impl Server {
    /// Returns its port too.
    fn start(pki: &Pki, command: &str) -> (Self, String) {
        let mut server = Self(pki.command(command).stdout(Stdio::piped()).spawn().unwrap());
        let port = BufReader::new(server.0.stdout.take().unwrap())
            .lines()
            .next()
            .unwrap()
            .unwrap();
        (server, port)
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.0.kill().and_then(|()| self.0.wait()).unwrap();
    }
}

/// Does what the kubelet would, in the test's folder. Returns the container's variables.
fn mount(pki: &Pki, flags: &str) -> Vec<(String, String)> {
    let objects = documents(&pki.text(&format!(
        "fitout render pod.yaml --ca-bundle root.pem {flags}"
    )));
    for (key, text) in objects[0]["data"].as_object().unwrap() {
        pki.write(key, text.as_str().unwrap());
    }
    for (key, encoded) in objects[0]["binaryData"].as_object().into_iter().flatten() {
        pki.write(key, STANDARD.decode(encoded.as_str().unwrap()).unwrap());
    }
    let variables = objects[1]["spec"]["containers"][0]["env"]
        .as_array()
        .unwrap()
        .iter();
    let here = |value: &str| {
        value
            .replace(MOUNT_PATH, pki.path(".").to_str().unwrap())
            .replace("$(KUBERNETES_SERVICE_HOST)", "10.96.0.1")
    };
    variables
        .map(|it| {
            (
                it["name"].as_str().unwrap().into(),
                here(it["value"].as_str().unwrap()),
            )
        })
        .collect()
}

/// A root, a certificate from it for `app.example` and 127.0.0.1, and the files that the tests run.
fn scene() -> Pki {
    let pki = Pki::new();
    pki.root("root");
    pki.issue(
        "server",
        Spec {
            issuer: Some("root"),
            extensions: SERVER,
            ..ROOT
        },
    );
    pki.write("pod.yaml", POD);
    pki.write("serve.cjs", SERVE);
    pki
}

/// The command's output and its errors, with no variable of this machine's that could help it.
fn fetch(pki: &Pki, command: &str, variables: Vec<(String, String)>) -> (String, String) {
    let inherited = std::env::vars().filter(|(name, _)| ["PATH", "HOME"].contains(&name.as_str()));
    let output = pki
        .command(command)
        .env_clear()
        .envs(inherited)
        .envs(variables)
        .output()
        .unwrap();
    (
        String::from_utf8(output.stdout).unwrap(),
        String::from_utf8(output.stderr).unwrap(),
    )
}

fn connects_only_with_the_bundle(
    client: &str,
    command: &str,
    (file, program): (&str, &str),
    refusal: &str,
) {
    let pki = scene();
    pki.write(file, program);
    let (_server, port) = Server::start(&pki, "node serve.cjs");
    let command = format!("{command} https://127.0.0.1:{port}/");
    let (body, complaint) = fetch(
        &pki,
        &command,
        mount(&pki, &format!("--trust-clients {client}")),
    );
    assert_eq!(body.trim(), "hello", "{complaint}");
    let (body, complaint) = fetch(&pki, &command, Vec::new());
    assert!(
        body.is_empty() && complaint.contains(refusal),
        "{complaint}"
    );
}

#[test]
fn curl_and_python_connect_through_the_proxy_and_reach_loopback_directly() {
    let pki = scene();
    pki.write("proxy.cjs", PROXY);
    pki.write("get.py", PYTHON);
    let (_server, port) = Server::start(&pki, "node serve.cjs");
    let (_proxy, proxy_port) = Server::start(&pki, &format!("node proxy.cjs {port}"));
    let variables = mount(
        &pki,
        &format!("--proxy http://me:p%40ss@127.0.0.1:{proxy_port}"),
    );
    for client in [CURL, "python3 get.py"] {
        // Only the proxy knows where `app.example` is.
        for (host, tunnels) in [
            ("app.example", format!("app.example:{port}\n")),
            ("127.0.0.1", String::new()),
        ] {
            pki.write("tunnels", "");
            let (body, complaint) = fetch(
                &pki,
                &format!("{client} https://{host}:{port}/"),
                variables.clone(),
            );
            assert_eq!(
                (body.trim(), pki.read("tunnels")),
                ("hello", tunnels),
                "{client}: {complaint}"
            );
        }
    }
}

#[test]
fn curl_connects() {
    connects_only_with_the_bundle(
        "curl",
        "curl -q --config curlrc",
        ("curlrc", "silent\nshow-error\n"),
        "(60)",
    );
}

#[test]
fn python_connects() {
    connects_only_with_the_bundle(
        "python",
        "python3 get.py",
        ("get.py", PYTHON),
        "CERTIFICATE_VERIFY_FAILED",
    );
}

#[test]
fn node_connects() {
    let program = "console.log(await (await fetch(process.argv[2])).text())";
    connects_only_with_the_bundle(
        "node",
        "node get.mjs",
        ("get.mjs", program),
        "UNABLE_TO_VERIFY_LEAF_SIGNATURE",
    );
}

#[test]
fn java_connects() {
    let program = "class Get { public static void main(String[] args) throws Exception {
        java.net.URI.create(args[0]).toURL().openStream().transferTo(System.out); } }";
    connects_only_with_the_bundle(
        "java",
        "java Get.java",
        ("Get.java", program),
        "PKIX path building failed",
    );
}

#[test]
fn keytool_and_openssl_read_every_certificate_of_the_truststore() {
    let pki = Pki::new();
    let namesakes = pki.root("a")
        + &pki.issue(
            "b",
            Spec {
                common_name: Some("a"),
                ..ROOT
            },
        );
    let roots = system_roots() + &namesakes;
    pki.write("roots.pem", &roots);
    let truststore = pki.run("fitout certs roots.pem -o pkcs12");
    let bundle = inspect(namesakes + &roots);
    assert_eq!(
        truststore,
        bundle.pkcs12(),
        "its bytes depend only on the certificates"
    );
    pki.write("roots.p12", truststore);
    for command in [
        "keytool -list -rfc -keystore roots.p12 -storepass changeit",
        "openssl pkcs12 -in roots.p12 -passin pass:",
    ] {
        assert_eq!(inspect(pki.run(command)).pem, bundle.pem, "{command}");
    }
}
