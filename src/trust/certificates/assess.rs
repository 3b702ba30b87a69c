//! A verdict for every block of every source, and the certificates that pass.

use super::block_error::BlockError;
use super::certificate::Certificate;
use super::content::SourceContent;
use super::public_roots::is_well_known;
use super::read::{ParsedBlock, ServerUse};
use super::timestamp::Timestamp;
use crate::diagnostic::{Code, Diagnostic, Fix, Location, Severity};
use crate::model::{CertificateReport, Verdict};
use std::collections::{HashMap, HashSet};
use std::rc::Rc;
use std::sync::Arc;

const NOTICE_SECONDS: i64 = 30 * 24 * 60 * 60;

#[derive(Default)]
pub(in crate::trust) struct Assessment {
    pub reports: Vec<CertificateReport>,
    pub diagnostics: Vec<Diagnostic>,
    /// Unique, and sorted by fingerprint.
    pub certificates: Vec<Rc<Certificate>>,
    /// Of those that `dropExpired` left out, the last to expire.
    pub last_dropped: Option<Rc<Certificate>>,
    pub recheck_at: Option<Timestamp>,
    /// The fingerprints of those whose trust settings reject TLS servers.
    pub rejected: HashSet<Arc<str>>,
}

/// Without `now`, dates are not judged.
pub(in crate::trust) fn assess(
    contents: &[Rc<SourceContent>],
    now: Option<Timestamp>,
    drop_expired: bool,
) -> Assessment {
    let entries = || contents.iter().flat_map(|content| content.entries.iter());
    // A rejection holds wherever else the certificate appears, so that the order of sources never matters.
    let rejected = (entries().filter(|entry| entry.server_use == ServerUse::Rejected))
        .filter_map(|entry| Some(entry.certificate.as_ref().ok()?.sha256.clone()))
        .collect();
    let mut assessor = Assessor {
        now,
        drop_expired,
        first: HashMap::new(),
        result: Assessment {
            rejected,
            ..Assessment::default()
        },
    };
    for content in contents {
        let (first_diagnostic, first_report) = (
            assessor.result.diagnostics.len(),
            assessor.result.reports.len(),
        );
        for (entry, at) in content.entries.iter().zip(&content.locations) {
            let block = Block { content, entry, at };
            match &entry.certificate {
                Ok(certificate) => assessor.certificate(block, certificate),
                Err(fault) => assessor.error(block, fault),
            }
        }
        if content
            .entries
            .iter()
            .flat_map(|entry| &entry.certificate)
            .any(|it| is_well_known(&it.sha256))
        {
            merge_expired(
                &mut assessor.result,
                content,
                first_diagnostic,
                first_report,
            );
        }
    }
    assessor
        .result
        .certificates
        .sort_unstable_by(|a, b| a.sha256.cmp(&b.sha256));
    assessor.result
}

/// A set of public roots often holds several expired ones, which its user cannot remove, so they get one diagnostic.
/// The source's diagnostics and reports start at the given positions.
fn merge_expired(
    assessment: &mut Assessment,
    content: &SourceContent,
    first_diagnostic: usize,
    first_report: usize,
) {
    const NAMED: usize = 3;
    let own = assessment.diagnostics.split_off(first_diagnostic);
    let (mut expired, others): (Vec<_>, Vec<_>) =
        own.into_iter().partition(|it| it.code == Code::CaExpired);
    assessment.diagnostics.extend(others);
    if let [first, _, ..] = expired.as_slice() {
        let blocks = content.entries.iter().flat_map(|entry| &entry.certificate);
        let reports = assessment
            .reports
            .iter()
            .skip(first_report)
            .filter(|report| report.sha256.is_some());
        let mut certificates: Vec<_> = blocks
            .zip(reports)
            .filter(|(_, report)| report.verdict == Verdict::Expired)
            .map(|(it, _)| it)
            .collect();
        // A private root that was appended to the set matters most when it has only just expired.
        certificates.sort_by_key(|certificate| std::cmp::Reverse(certificate.not_after));
        let latest = certificates
            .iter()
            .take(NAMED)
            .map(|it| format!("`{}` on {}", it.name, it.not_after.day()));
        let message = format!(
            "{} holds the public roots, and {} of its certificates have expired, most recently {}",
            content.label(),
            expired.len(),
            latest.collect::<Vec<_>>().join(", ")
        );
        let fix = Fix::AllowExpiredPublicRoots;
        expired = vec![
            Diagnostic::new(first.severity, Code::CaExpired, message)
                .fix(fix)
                .at(&first.at),
        ];
    }
    assessment.diagnostics.append(&mut expired);
}

#[derive(Clone, Copy)]
struct Block<'a> {
    content: &'a SourceContent,
    entry: &'a ParsedBlock,
    at: &'a Location,
}

impl Block<'_> {
    /// The source, key and line. For a file this is `None`, as the diagnostic's location already has them.
    fn describe_source(&self) -> Option<String> {
        self.content
            .embedded
            .then(|| self.content.describe(self.entry))
    }
}

struct Finding {
    verdict: Verdict,
    severity: Severity,
    code: Code,
    /// Follows the certificate's name in a sentence.
    phrase: String,
    fix: Fix,
}

impl Finding {
    fn warning(
        verdict: Verdict,
        code: Code,
        phrase: impl Into<String>,
        fix: impl Into<Fix>,
    ) -> Self {
        Self {
            verdict,
            severity: Severity::Warning,
            code,
            phrase: phrase.into(),
            fix: fix.into(),
        }
    }

    fn into_note(self) -> Self {
        Self {
            severity: Severity::Note,
            ..self
        }
    }
}

struct Assessor<'a> {
    now: Option<Timestamp>,
    drop_expired: bool,
    /// Where each fingerprint was first met.
    first: HashMap<&'a str, Block<'a>>,
    result: Assessment,
}

impl<'a> Assessor<'a> {
    fn error(&mut self, block: Block<'a>, fault: &BlockError) {
        let severity = match fault {
            BlockError::CommentedOut => Severity::Note,
            _ if block.content.optional => Severity::Warning,
            _ => Severity::Error,
        };
        let message = format!(
            "{} holds {fault}",
            block.describe_source().as_deref().unwrap_or("the file")
        );
        self.result.diagnostics.push(
            Diagnostic::new(severity, fault.code(), message)
                .help(fault.help())
                .at(block.at),
        );
        if severity != Severity::Note {
            self.result.reports.push(CertificateReport {
                reason: Some(fault.to_string()),
                ..report(block, None)
            });
        }
    }

    fn certificate(&mut self, block: Block<'a>, certificate: &'a Rc<Certificate>) {
        let mut report = report(block, Some(certificate));
        if let Some(refusal) = self.refusal(block.entry, certificate) {
            return self.record(block, certificate, report, vec![refusal]);
        }
        let mut findings = Vec::from_iter(block.entry.repair.map(|repair| {
            let help = "Fitout's bundle has it in plain form, but other readers of this source may pass over it";
            Finding::warning(Verdict::Repaired, Code::CaRepaired, repair, help)
        }));
        if let Some(first) = self.first.get(&*certificate.sha256) {
            report.verdict = Verdict::Duplicate;
            report.reason = Some(format!("same as {}", first.content.describe(first.entry)));
            return self.record(block, certificate, report, findings);
        }
        self.first.insert(&certificate.sha256, block);
        findings.extend(flaws(certificate));
        findings.extend(
            self.now
                .and_then(|now| self.check_dates(certificate, now, block.content.optional)),
        );
        report.verdict = findings
            .iter()
            .map(|finding| finding.verdict)
            .max()
            .unwrap_or(Verdict::Kept);
        report.included = !(self.drop_expired && report.verdict == Verdict::Expired);
        if report.included {
            self.result.certificates.push(certificate.clone());
        } else if self
            .result
            .last_dropped
            .as_ref()
            .is_none_or(|last| last.not_after < certificate.not_after)
        {
            self.result.last_dropped = Some(certificate.clone());
        }
        self.record(block, certificate, report, findings);
    }

    fn record(
        &mut self,
        block: Block<'a>,
        certificate: &Certificate,
        mut report: CertificateReport,
        findings: Vec<Finding>,
    ) {
        let phrases = report
            .reason
            .iter()
            .chain(findings.iter().map(|finding| &finding.phrase));
        report.reason = phrases.cloned().reduce(|all, phrase| all + "; " + &phrase);
        self.result.reports.push(report);
        for Finding {
            severity,
            code,
            phrase,
            fix,
            ..
        } in findings
        {
            let within = block
                .describe_source()
                .map(|located| format!(" ({located})"))
                .unwrap_or_default();
            let message = format!("`{}` {phrase}{within}", certificate.name);
            self.result.diagnostics.push(
                Diagnostic::new(severity, code, message)
                    .fix(fix)
                    .at(block.at),
            );
        }
    }

    fn refusal(&self, entry: &ParsedBlock, certificate: &Certificate) -> Option<Finding> {
        let phrase = match entry.server_use {
            ServerUse::Rejected => "is left out, as its trust settings reject TLS servers",
            ServerUse::NotListed => "is left out, as its trust settings do not include TLS servers",
            ServerUse::Allowed if self.result.rejected.contains(&certificate.sha256) => {
                "is left out, as another copy's trust settings reject TLS servers"
            }
            ServerUse::Allowed => return None,
        };
        let help = "to trust it all the same, drop the settings: openssl x509 -in FILE";
        Some(Finding::warning(
            Verdict::Refused,
            Code::CaDistrusted,
            phrase,
            help,
        ))
    }

    fn check_dates(
        &mut self,
        certificate: &Certificate,
        now: Timestamp,
        optional: bool,
    ) -> Option<Finding> {
        let (start, end) = (certificate.not_before, certificate.not_after);
        let notice = end.plus(-NOTICE_SECONDS).max(start);
        let changes = [start, notice, end.plus(1)]
            .into_iter()
            .filter(|change| *change > now && now <= end);
        self.result.recheck_at = changes.chain(self.result.recheck_at).min();

        if now > end && self.drop_expired {
            let phrase = format!("expired on {}, and is left out", end.day());
            Some(
                Finding::warning(
                    Verdict::Expired,
                    Code::CaExpired,
                    phrase,
                    "remove it from the source",
                )
                .into_note(),
            )
        } else if now > end {
            let fix = match optional {
                true => Fix::AllowExpiredCa,
                false => "remove it from the source, or leave expired certificates out with `dropExpired`".into(),
            };
            Some(Finding::warning(
                Verdict::Expired,
                Code::CaExpired,
                format!("expired on {}", end.day()),
                fix,
            ))
        } else if now < start {
            let phrase = format!("is not valid before {}", certificate.not_before_text);
            let help = "it is in the bundle, ready for then";
            Some(
                Finding::warning(Verdict::NotYetValid, Code::CaNotYetValid, phrase, help)
                    .into_note(),
            )
        } else if now >= notice {
            let help = "add its successor to the source before then";
            Some(Finding::warning(
                Verdict::Expiring,
                Code::CaExpiring,
                format!("expires on {}", end.day()),
                help,
            ))
        } else {
            None
        }
    }
}

/// What is wrong with a certificate at any time.
fn flaws(certificate: &Certificate) -> impl Iterator<Item = Finding> {
    let not_a_ca = (!certificate.is_ca).then(|| {
        let help = match certificate.is_self_issued() {
            true => "it vouches only for a server that presents this very certificate",
            false => "give the certificate of the CA that issued it",
        };
        Finding::warning(Verdict::NotACa, Code::CaNotACa, "is not a CA", help)
    });
    let weak = certificate.weak_key.then(|| {
        let phrase = format!("has a weak key, {}", certificate.key_type);
        Finding::warning(
            Verdict::WeakKey,
            Code::CaWeakKey,
            phrase,
            "replace the CA with one of RSA 2048, P-256 or more",
        )
    });
    let negative = certificate.negative_serial.then(|| {
        let phrase = "has a negative serial number, which Go 1.23 and later refuse";
        Finding::warning(
            Verdict::Kept,
            Code::CaNegativeSerial,
            phrase,
            "issue it again, or set GODEBUG=x509negativeserial=1",
        )
    });
    [not_a_ca, weak, negative].into_iter().flatten()
}

/// A report that starts as `Refused`. The caller changes that once the certificate passes.
fn report(block: Block<'_>, certificate: Option<&Certificate>) -> CertificateReport {
    CertificateReport {
        verdict: Verdict::Refused,
        included: false,
        reason: None,
        sha256: certificate.map(|certificate| certificate.sha256.clone()),
        subject: certificate.map(|certificate| certificate.subject.clone()),
        issuer: certificate.map(|certificate| certificate.issuer.clone()),
        not_before: certificate.map(|certificate| certificate.not_before_text.clone()),
        not_after: certificate.map(|certificate| certificate.not_after_text.clone()),
        key_type: certificate.map(|certificate| certificate.key_type.clone()),
        source: block.content.source.clone(),
        key: block.content.key.clone(),
        value_line: if block.content.embedded {
            block.entry.line
        } else {
            None
        },
        optional: block.content.optional,
        at: block.at.clone(),
    }
}
