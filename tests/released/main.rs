//! A program written for a released crate still compiles. Each release's `crate.rs` lists what it exported.
#![cfg(test)]
#![cfg(not(target_arch = "wasm32"))]

/// Turns an entry of such a list into code that uses it in every way that its release allowed.
macro_rules! released {
    (use { $($name:ident,)+ }) => {
        #[allow(unused_imports, reason = "importing a name is what proves it")]
        use {
            fitout::{$($name),+},
            serde::{Serialize, de::DeserializeOwned},
            std::{fmt::{Debug, Display}, hash::Hash, sync::Arc},
        };
    };
    (struct $name:ident: $($bound:ident),+ { $($field:ident: $type:ty,)+ }) => {
        released!(traits $name: $($bound),+);
        const _: fn($name) = |value| {
            let $name { $($field,)+ .. } = value;
            $(let _: $type = $field;)+
        };
    };
    (exhaustive struct $name:ident: $($bound:ident),+ { $($field:ident: $type:ty,)+ }) => {
        released!(struct $name: $($bound),+ { $($field: $type,)+ });
        const _: fn($($type),+) -> $name = |$($field),+| $name { $($field),+ };
    };
    (enum $name:ident: $($bound:ident),+ { $($variant:ident,)+ }) => {
        released!(traits $name: $($bound),+);
        const _: &[$name] = &[$($name::$variant),+];
    };
    (exhaustive enum $name:ident: $($bound:ident),+ { $($variant:ident,)+ }) => {
        released!(enum $name: $($bound),+ { $($variant,)+ });
        const _: fn($name) = |value| match value {
            $($name::$variant)|+ => {}
        };
    };
    (traits $name:ident: $($bound:ident),+) => {
        const _: () = {
            const fn implements<T: Send + Sync $(+ $bound)+>() {}
            implements::<$name>()
        };
    };
    (codes { $($variant:ident = $text:literal,)+ }) => {
        released!(traits Code: Copy, Debug, Display, Ord, Hash, Serialize);

        #[test]
        fn every_code_keeps_its_name() {
            for (code, text) in [$((Code::$variant, $text)),+] {
                assert_eq!(code.as_str(), text);
                assert_eq!(serde_json::to_value(code).unwrap(), text);
                assert!(Code::ALL.contains(&code), "{text}");
            }
        }
    };
}

mod v0_1_0 {
    include!("0.1.0/crate.rs");

    const POD: &str =
        "{apiVersion: v1, kind: Pod, metadata: {name: web}, spec: {containers: [{name: web, image: nginx:1}]}}";

    // The list has the types. Functions and methods are called here.

    #[test]
    fn a_program_renders_plans_and_compares() {
        let old = Request::new(vec![File::new("pod.yaml", POD)]);
        let mut new = old.clone();
        new.options.overrides = Some(File::new(String::from("fix.yaml"), b"nginx: nginx:2".to_vec()));

        let rendered: Rendered = render(&new);
        assert_eq!(rendered.yaml.trim_end(), POD.replace("nginx:1", "nginx:2"));
        let planned: Plan = plan(&new);
        assert_eq!(planned.operands[0].objects[0].at.to_string(), "pod.yaml:1");
        let compared: Diff = diff(&DiffRequest::new(old, new));
        assert!(compared.differs());
    }

    #[test]
    fn a_program_packs_and_inspects() {
        let packed: Rendered = pack(&Request::new(vec![File::new("pod.yaml", POD)]));
        assert_eq!((packed.ok, packed.diagnostics[0].severity), (false, Severity::Error));

        let authority = File::new("ca.yaml", include_str!("0.1.0/examples/llama-stack/platform-ca.yaml"));
        assert!(authority.content.len() < File::MAX_BYTES);
        let mut request = InspectRequest::new(vec![authority.clone()]);
        request.now = Some("2027-01-01T00:00:00Z".into());
        request.verify = Some(Server::new(authority, "example.com"));
        let inspection: Inspection = inspect_certificates(&request);
        assert_eq!(inspection.certificates[0].verdict, Verdict::Kept);
    }
}
