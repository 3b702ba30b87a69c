//! `fitout certs`, and certificates in `fitout explain`.

use crate::output::{
    self, BAD, DIM, DOUBTFUL, Failure, GOOD, HEADING, counted, escape_controls, label, styled,
    written,
};
use crate::{load, report};
use anstyle::Style;
use clap::{Args, ValueEnum};
use fitout::{
    BundleSummary, CertificateReport, InspectRequest, Inspection, OperandPlan, Server, Verdict,
};
use std::io::IsTerminal;
use std::path::PathBuf;
use std::process::ExitCode;

/// `explain` counts the sound certificates of a source that has more than this.
const MOST_LISTED: usize = 10;

#[derive(Args)]
#[command(after_help = "\
Examples:
  fitout certs corp-ca.pem /etc/ssl/certs/ca-certificates.crt
  fitout certs corp-ca.p7b -o pem > ca-bundle.crt
  fitout certs corp-ca.pem --verify chain.pem --host vllm.corp.example
  kubectl get configmap odh-trusted-ca-bundle -o yaml | fitout certs -")]
pub struct Arguments {
    /// PEM, DER or PKCS#7, or a manifest with ConfigMaps; - for standard input
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// The format; pem and pkcs12 give the bundle
    #[arg(short, long, value_enum, default_value_t)]
    output: Format,
    /// Check that the bundle trusts the server that sends these certificates
    #[arg(long, value_name = "CHAIN", requires = "host")]
    verify: Option<PathBuf>,
    /// The name or address that clients connect to
    #[arg(long, value_name = "NAME", requires = "verify")]
    host: Option<String>,
    /// Only warn of faults, and keep the good certificates
    #[arg(long)]
    optional: bool,
    /// Leave expired certificates out of the bundle
    #[arg(long)]
    drop_expired: bool,
    /// The time to judge certificates at, in RFC 3339 [default: the clock]
    #[arg(long, value_name = "TIME")]
    now: Option<String>,
    /// Fail on warnings too
    #[arg(long)]
    strict: bool,
    /// Accept a warning, by its code
    #[arg(long, value_name = "CODE", value_delimiter = ',')]
    allow: Vec<String>,
}

#[derive(Clone, Copy, Default, ValueEnum)]
enum Format {
    #[default]
    Table,
    Pem,
    Json,
    Pkcs12,
}

pub fn run(arguments: Arguments) -> Result<ExitCode, Failure> {
    let mut request = InspectRequest::new(load::files(&arguments.files)?);
    if let (Some(chain), Some(host)) = (arguments.verify, arguments.host) {
        request.verify = Some(Server {
            chain: load::file(&chain)?,
            host,
        });
    }
    request.now = Some(arguments.now.unwrap_or_else(load::clock));
    (request.optional, request.drop_expired) = (arguments.optional, arguments.drop_expired);
    (request.strict, request.allow) = (arguments.strict, arguments.allow);

    let inspection = fitout::inspect_certificates(&request);
    match arguments.output {
        Format::Table => output::print_styled(&table(&inspection))?,
        Format::Json => output::print_json(&inspection)?,
        Format::Pem | Format::Pkcs12 if !inspection.ok => {}
        Format::Pem => output::print(inspection.pem.as_bytes())?,
        Format::Pkcs12 if std::io::stdout().is_terminal() => {
            return Err(Failure(
                "a truststore is binary: send it to a file with `> truststore.p12`".into(),
            ));
        }
        Format::Pkcs12 => output::print(&inspection.pkcs12())?,
    }
    Ok(report::conclude(&inspection.diagnostics))
}

fn table(inspection: &Inspection) -> String {
    let heading = ["VERDICT", "EXPIRES", "SHA-256", "SOURCE", "SUBJECT"].map(String::from);
    let row = |report: &CertificateReport| {
        let (style, verdict) = verdict(report.verdict);
        let place = report.key.as_ref().map_or_else(
            || report.at.to_string(),
            |key| format!("{} ({key})", report.at),
        );
        (
            style,
            [
                verdict.into(),
                start(&report.not_after, 10),
                start(&report.sha256, 12),
                escape_controls(place),
                subject(report),
            ],
        )
    };
    let heading = (!inspection.certificates.is_empty()).then_some((HEADING, heading));
    let rows: Vec<_> = heading
        .into_iter()
        .chain(inspection.certificates.iter().map(row))
        .collect();
    let width = |column: usize| {
        rows.iter()
            .filter_map(|(_, cells)| cells.get(column))
            .map(|cell| cell.chars().count())
            .max()
    };
    let [first, second, third, fourth] =
        [0, 1, 2, 3].map(|column| width(column).unwrap_or_default());
    let mut lines = Vec::new();
    for (style, [verdict, expires, sha256, place, subject]) in &rows {
        let verdict = styled(*style, format!("{verdict:first$}"));
        lines.push(format!(
            "{verdict}  {expires:second$}  {sha256:third$}  {place:fourth$}  {subject}"
        ));
    }
    lines.extend(
        inspection
            .bundle
            .as_ref()
            .map(|bundle| format!("\n{}", summary(bundle))),
    );
    if let Some(found) = inspection
        .verification
        .as_ref()
        .filter(|found| found.trusted)
    {
        lines.push(format!(
            "\n{}",
            styled(GOOD, format!("{} is trusted, through:", found.host))
        ));
        lines.extend(
            found
                .path
                .iter()
                .map(|subject| format!("  {}", escape_controls(subject))),
        );
    }
    lines.into_iter().map(|line| line + "\n").collect()
}

/// The body of `explain`'s section.
pub fn explained(operand: &OperandPlan) -> Vec<String> {
    let mut lines = Vec::new();
    if let Some(bundle) = &operand.bundle {
        lines.push(summary(bundle));
        let added = bundle.added_roots;
        lines.extend((added > 0).then(|| {
            format!(
                "  Mozilla's {added} roots are added, as the sources hold no set of public roots"
            )
        }));
        lines.extend(
            bundle
                .cluster_ca
                .then(|| "  the cluster's CA is added, for pods that call the API server".into()),
        );
        lines.extend(
            bundle
                .config_map
                .as_ref()
                .map(|id| escape_controls(format!("  written to {}", label(id)))),
        );
        lines.extend(
            bundle
                .workloads
                .iter()
                .map(|id| escape_controls(format!("  mounted by {}", label(id)))),
        );
        lines.extend(
            (!bundle.workloads.is_empty())
                .then(|| format!("  named by {}", bundle.variables.join(", "))),
        );
    }
    for reports in operand
        .certificates
        .chunk_by(|a, b| (&a.source, &a.key) == (&b.source, &b.key))
    {
        lines.extend(reports.first().map(source));
        let is_listed =
            |report: &&CertificateReport| reports.len() <= MOST_LISTED || report.reason.is_some();
        for report in reports.iter().filter(is_listed) {
            let (style, word) = verdict(report.verdict);
            let until = report
                .not_after
                .as_ref()
                .map(|_| format!("until {}", start(&report.not_after, 10)));
            let remark = report
                .reason
                .clone()
                .or(until)
                .filter(|_| report.subject.is_some());
            let remark = remark
                .map(|remark| format!(": {}", escape_controls(remark)))
                .unwrap_or_default();
            lines.push(format!(
                "  {} {}{remark}{}",
                styled(style, word),
                subject(report),
                written(&report.at)
            ));
        }
        if let unlisted @ 1.. = reports.len() - reports.iter().filter(is_listed).count() {
            lines.push(format!(
                "  {} {}",
                styled(GOOD, "kept"),
                counted(unlisted, "sound certificate")
            ));
        }
    }
    lines
}

fn source(report: &CertificateReport) -> String {
    let key = report
        .key
        .as_ref()
        .map(|key| format!(", key {key}"))
        .unwrap_or_default();
    escape_controls(format!(
        "{}{key}{}",
        report.source,
        if report.optional { " (optional)" } else { "" }
    ))
}

fn summary(bundle: &BundleSummary) -> String {
    let roots = if bundle.public_roots {
        "with public roots"
    } else {
        "no set of public roots"
    };
    format!(
        "Bundle of {}, {} bytes, {roots}, sha256 {}",
        counted(bundle.count, "certificate"),
        bundle.bytes,
        bundle.sha256
    )
}

/// What a block is, when it is no certificate.
fn subject(report: &CertificateReport) -> String {
    escape_controls(
        report
            .subject
            .as_deref()
            .or(report.reason.as_deref())
            .unwrap_or_default(),
    )
}

fn start(text: &Option<impl AsRef<str>>, length: usize) -> String {
    text.as_ref().map_or("-".into(), |text| {
        text.as_ref().chars().take(length).collect()
    })
}

fn verdict(verdict: Verdict) -> (Style, &'static str) {
    match verdict {
        Verdict::Kept => (GOOD, "kept"),
        Verdict::Duplicate => (DIM, "duplicate"),
        Verdict::Repaired => (DOUBTFUL, "repaired"),
        Verdict::NotACa => (DOUBTFUL, "not-a-ca"),
        Verdict::WeakKey => (DOUBTFUL, "weak-key"),
        Verdict::NotYetValid => (DOUBTFUL, "not-yet-valid"),
        Verdict::Expiring => (DOUBTFUL, "expiring"),
        Verdict::Expired => (BAD, "expired"),
        Verdict::Refused => (BAD, "refused"),
    }
}
