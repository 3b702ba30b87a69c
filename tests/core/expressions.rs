//! A Blueprint's logic: values, conditions, splices, groups and `restart-on`.

use crate::support::*;
use serde_json::{Value, json};

const HOLDER: &str = "apiVersion: example.com/v1\nkind: Holder\nmetadata: {name: it}\nspec:\n  value: ${fitout.values.it}\n";

fn with_value(parameters: &str, expression: &str, manifests: &str, given: &str) -> Case {
    let spec = format!(
        "parameters: {{{parameters}}}\nvalues:\n- {{name: it, expression: {}}}",
        json!(expression)
    );
    blueprint(&spec, manifests, &format!("parameters: {{{given}}}"))
}

fn value_of(expression: &str) -> Value {
    with_value(
        "count: {default: 2}, unset: {type: string}",
        expression,
        HOLDER,
        "",
    )
    .only_of_kind("Holder")["spec"]["value"]
        .take()
}

fn pod(lines: &str) -> String {
    let spec = format!("spec:\n  template:\n    spec:\n{}", indent(lines, 6));
    object("apps/v1", "Deployment", "web", &spec)
}

#[test]
fn every_documented_function_and_variable_works() {
    for (expression, expected) in [
        ("name + '/' + namespace", json!("one/team")),
        ("[version, platform, capabilities]", json!([null, null, []])),
        ("'fast' in featureFlags", json!(false)),
        ("parameters.count * 3", json!(6)),
        (
            "[has(parameters.count), has(parameters.unset), parameters.unset == null]",
            json!([true, false, true]),
        ),
        ("parameters.?unset.orValue('x')", json!("x")),
        (
            "[bool('true'), double(1) / 2.0, int('7'), uint(3), string(4), dyn(5)]",
            json!([true, 0.5, 7, 3, "4", 5]),
        ),
        (
            "[size(bytes('é')), size('é'), size([1]), size({})]",
            json!([2, 1, 1, 0]),
        ),
        ("parameters[?'unset'].orValue('x')", json!("x")),
        ("matches('abc', 'b')", json!(true)),
        (
            &format!(
                "'{}'.split(',').map(it, it + '.example.com').join(';').size()",
                "host,".repeat(999)
            ),
            json!(16995),
        ),
        ("type(1) == int", json!(true)),
        (
            "['abc'.contains('b'), 'abc'.startsWith('b'), 'abc'.endsWith('c'), 'abc'.matches('^a.c$')]",
            json!([true, false, true, true]),
        ),
        (
            "['abca'.charAt(1), 'abca'.indexOf('a'), 'abca'.lastIndexOf('a'), 'abca'.substring(1, 3)]",
            json!(["b", 0, 3, "bc"]),
        ),
        (
            "[' aB '.trim().lowerAscii(), 'aB'.upperAscii(), 'a.b'.replace('.', '-')]",
            json!(["ab", "AB", "a-b"]),
        ),
        ("'a,b'.split(',').join('+')", json!("a+b")),
        ("{'a': 1, 'b': 1}.merge({'b': 2})", json!({"a": 1, "b": 2})),
        (
            "[optional.none().or(optional.of(1)).value(), optional.ofNonZeroValue('').hasValue()]",
            json!([1, false]),
        ),
        (
            "[[1, 2].all(n, n > 1), [1, 2].exists(n, n > 1), [1, 2].exists_one(n, n > 0)]",
            json!([false, true, false]),
        ),
        ("[1, 2, 3].filter(n, n != 2).map(n, n * 2)", json!([2, 6])),
        (
            "{'c': 1, 'a': 1, 'd': 1, 'b': 1}.map(key, key)",
            json!(["a", "b", "c", "d"]),
        ),
        ("'${fitout.name}: [x]'", json!("${fitout.name}: [x]")),
        ("null", Value::Null),
    ] {
        assert_eq!(value_of(expression), expected, "{expression}");
    }
}

#[test]
fn a_bad_expression_gives_its_line_and_column() {
    for (text, at, cause) in [
        ("1 +\n      parameters.cuont", (10, 18), "cuont"),
        ("1 +\n      nmae", (10, 7), "nmae"),
        ("1 +\n      name.shout()", (10, 12), "shout"),
        ("1 +\n      values.it", (10, 14), "it"),
        ("[1,\n      2 3]", (10, 9), "not CEL"),
    ] {
        let spec = format!(
            "parameters: {{count: {{default: 1}}}}\nvalues:\n- name: it\n  expression: |\n    {}",
            text.replace("\n  ", "\n")
        );
        let case = blueprint(&spec, HOLDER, "");
        assert_eq!(case.errors(), ["expression-invalid"], "{text}");
        let fault = case.diagnostic("expression-invalid");
        assert!(fault.message.contains(cause), "{}", fault.message);
        assert_eq!(
            (fault.at.line, fault.at.column),
            (Some(at.0), Some(at.1)),
            "{text}"
        );
    }
}

#[test]
fn a_failing_expression_blocks_only_the_operand_that_meets_it() {
    let case = with_value("by: {default: 1}", "6 / parameters.by", HOLDER, "by: 0")
        .with(&operand("other", "two", ""));
    assert_eq!(case.errors(), ["expression-failed"]);
    let counts: Vec<_> = case
        .plan()
        .operands
        .iter()
        .map(|operand| operand.objects.len())
        .collect();
    assert_eq!(counts, [1, 0]);
}

#[test]
fn an_operands_author_cannot_cause_unbounded_work() {
    let given = format!(
        "list: {}, text: {}",
        json!(vec![0; 2000]),
        "a".repeat(20_000)
    );
    for expression in [
        "parameters.list.map(a, parameters.list.map(b, parameters.list.map(c, 1)))",
        "parameters.list.all(a, parameters.list.all(b, true)) || true",
        "parameters.list.map(a, parameters.text + parameters.text)",
        "parameters.list.map(a, parameters.list)",
        "parameters.text.replace('a', parameters.text)",
        "parameters.list.all(a, !parameters.text.matches('(a*)*b'))",
    ] {
        let case = with_value(
            "list: {default: []}, text: {default: ''}",
            expression,
            HOLDER,
            &given,
        );
        assert_eq!(case.errors(), ["limit-exceeded"], "{expression}");
    }
    let deep = format!("{}1{}", "[".repeat(5000), "]".repeat(5000));
    for expression in [
        deep,
        vec!["1"; 4000].join("+"),
        format!("name{}", ".trim()".repeat(2000)),
    ] {
        assert_eq!(with_value("", &expression, HOLDER, "").errors().len(), 1);
    }
}

#[test]
fn a_value_is_guarded_as_the_parameters_behind_it_are() {
    let account =
        pod("serviceAccountName: ${fitout.values.it}\ncontainers: [{name: web, image: web:1}]");
    let free = "who: {default: admin}, other: {default: ''}";
    let allowed = "who: {default: admin, supplies: [serviceAccountName]}, other: {default: ''}";
    for expression in [
        "parameters.who",
        "parameters['w' + 'ho']",
        "[parameters][0].who",
        "parameters.?who.orValue('')",
    ] {
        assert_eq!(
            with_value(free, expression, &account, "").errors(),
            ["placeholder-forbidden"],
            "{expression}"
        );
    }
    assert_eq!(
        with_value(free, "name + '-sa'", &account, "").errors(),
        NONE
    );
    assert_eq!(
        with_value(allowed, "parameters.who", &account, "").errors(),
        NONE
    );
    assert_eq!(
        with_value(allowed, "parameters.who + parameters.other", &account, "").errors(),
        ["placeholder-forbidden"]
    );

    let sidecar = pod("containers:\n- {name: web, image: web:1}\n- ${fitout.values.it}");
    let case = with_value(
        allowed,
        "{'name': 'side', 'image': parameters.who}",
        &sidecar,
        "",
    );
    assert_eq!(case.errors(), ["placeholder-forbidden"]);
    let elsewhere = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: it\n  namespace: ${fitout.values.it}\n";
    assert!(
        with_value(allowed, "parameters.who", elsewhere, "")
            .errors()
            .contains(&"placeholder-forbidden")
    );
}

#[test]
fn a_list_is_spliced_with_three_dots_and_never_nested() {
    let case = |item: &str, given: &str| {
        let manifests = pod(&format!(
            "containers:\n- name: web\n  image: web:1\n  args:\n  - first\n  - {item}\n  - last"
        ));
        blueprint(
            "parameters: {more: {type: array}}",
            &manifests,
            &format!("parameters: {{{given}}}"),
        )
    };
    let args = |given| {
        case("${fitout.parameters.more...}", given).only_of_kind("Deployment")["spec"]["template"]["spec"]["containers"]
            [0]["args"]
            .take()
    };
    assert_eq!(
        args("more: [a, 'b: c']"),
        json!(["first", "a", "b: c", "last"])
    );
    assert_eq!(args("more: []"), json!(["first", "last"]));
    assert_eq!(args(""), json!(["first", "last"]));
    let help = case("${fitout.parameters.more}", "more: [a]").fix_for("placeholder-nests-list");
    assert!(help.contains("${fitout.parameters.more...}"), "{help}");
}

#[test]
fn exactly_one_variant_is_selected() {
    let case = |group: &str, more: &str, size: u8| {
        let spec = format!(
            "parameters: {{size: {{default: 1}}}}\ncomponents:\n\
             - {{name: small, manifests: [main.yaml], when: {{expression: parameters.size in [1, 3]}}{group}}}\n\
             - {{name: large, manifests: [large.yaml], when: {{expression: parameters.size in [2, 3]}}{group}}}\n{more}"
        )
        .replace("parameters.size in [1, 3]", "'parameters.size in [1, 3]'")
        .replace("parameters.size in [2, 3]", "'parameters.size in [2, 3]'");
        blueprint(
            &spec,
            &deployment("web", &["small:1"]),
            &format!("parameters: {{size: {size}}}"),
        )
        .file("large.yaml", &deployment("web", &["large:1"]))
    };
    assert_eq!(case("", "", 2).images(), ["large:1"]);
    assert_eq!(case("", "", 0).warnings(), ["variant-unselected"]);
    assert_eq!(case(", oneOf: size", "", 0).errors(), ["component-not-one"]);
    assert!(
        case(", oneOf: size", "", 3)
            .errors()
            .contains(&"component-not-one")
    );
    assert_eq!(
        case(
            ", oneOf: size",
            "- {name: none, oneOf: size, when: {parameters: {size: 0}}}",
            0
        )
        .ids(),
        NONE
    );
}

#[test]
fn a_binding_survives_a_renamed_container() {
    let spec = "images: {web: 'catalogue.example/web:2'}\nparameters: {called: {default: web}}\n\
                components: [{name: main, manifests: [main.yaml], containers: {web: {name: web}}}]";
    let manifests = pod("containers:\n- name: ${fitout.parameters.called}\n  image: web:1");
    assert_eq!(
        blueprint(spec, &manifests, "parameters: {called: mine}").images(),
        ["catalogue.example/web:2"]
    );
}

#[test]
fn a_parameter_can_have_several_types() {
    let errors = |given| {
        with_value(
            "most: {type: [integer, string]}",
            "parameters.most",
            HOLDER,
            given,
        )
        .errors()
    };
    assert_eq!(
        [errors("most: 1"), errors("most: 50%"), errors("most: [1]")],
        [vec![], vec![], vec!["parameter-invalid"]]
    );
}

#[test]
fn restart_on_follows_the_data_of_a_config_map_in_the_operands_namespace() {
    let manifests = deployment("web", &["web:1"]).replace(
        "metadata:\n",
        "metadata:\n  annotations:\n    fitout.dev/restart-on: ${fitout.parameters.own}\n",
    );
    let case = |given: &str| {
        blueprint(
            "parameters: {own: {type: string}}",
            &manifests,
            &format!("parameters: {{{given}}}"),
        )
    };
    let hash = |case: Case| {
        case.only_of_kind("Deployment")["spec"]["template"]["metadata"]["annotations"]["fitout.dev/restart-on-hash"]
            .take()
    };
    let with = |data: &[(&str, &str)]| hash(case("own: mine").with(&config_map("team/mine", data)));
    assert_eq!(
        with(&[("a", "1"), ("b", "2")]),
        with(&[("b", "2"), ("a", "1")])
    );
    assert_ne!(with(&[("a", "1")]), with(&[("a", "2")]));
    assert_eq!(hash(case("")), Value::Null);
    assert_eq!(
        case("own: mine")
            .with(&config_map("other/mine", &[("a", "1")]))
            .errors(),
        ["restart-source-missing"]
    );
    assert_eq!(case("own: other/mine").errors(), ["field-invalid"]);
}

#[test]
fn a_number_is_a_double_even_when_it_is_whole() {
    let spec = "parameters: {f: {type: number, default: 2}}\nvalues: [{name: half, expression: parameters.f / 4.0}]";
    let manifest = object(
        "example.com/v1",
        "Widget",
        "w",
        "spec:\n  half: ${fitout.values.half}\n  f: ${fitout.parameters.f}",
    );
    assert_eq!(
        blueprint(spec, &manifest, "").only_of_kind("Widget")["spec"],
        json!({"half": 0.5, "f": 2})
    );
}
