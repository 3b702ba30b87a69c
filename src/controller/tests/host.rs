//! A host with a cluster in memory, and a clock that only the test moves.

use crate::controller::Controller;
use serde_json::{Value, json};
use std::collections::{BTreeMap, BTreeSet, VecDeque};

/// 2030-01-01T12:00:00Z.
const START: i64 = 1_893_499_200_000;
pub const RESYNC: u32 = 300_000;
pub const BLUEPRINT: &str = "fitout.dev/Blueprint//app";
pub const CRD: &str = "apiextensions.k8s.io/CustomResourceDefinition//operands.fitout.dev";
pub const CONFIG: &str = "/ConfigMap/sys/app-config";

pub fn operand_id(key: &str) -> String {
    format!("fitout.dev/Operand/{key}")
}

pub fn blueprint(manifest: &str) -> Value {
    let components = json!([{"name": "all", "manifests": ["a.yaml"]}]);
    let spec = json!({"allowedNamespaces": ["*"], "components": components, "files": {"a.yaml": manifest}});
    json!({"apiVersion": "fitout.dev/v1alpha1", "kind": "Blueprint", "metadata": {"name": "app"}, "spec": spec})
}

pub fn operand(key: &str) -> Value {
    let (namespace, name) = key.split_once('/').unwrap();
    let metadata = json!({"namespace": namespace, "name": name, "uid": key.replace('/', "-"), "generation": 1});
    json!({"apiVersion": "fitout.dev/v1alpha1", "kind": "Operand", "metadata": metadata, "spec": {"blueprint": "app"}})
}

pub fn config_map(id: &str, data: &Value) -> Value {
    let parts: Vec<_> = id.split('/').collect();
    json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"namespace": parts[2], "name": parts[3]}, "data": data})
}

pub struct Host {
    controller: Controller,
    pub now: i64,
    /// By id.
    pub objects: BTreeMap<String, Value>,
    /// Answers for the calls that are made as the Blueprint's account, in place of the cluster's own.
    pub scripted: Option<VecDeque<(u16, String)>>,
    /// What to put in the result of loading an id, such as its `error`. With null, the result is left out.
    pub load_faults: BTreeMap<String, Value>,
    /// This many of the next steps that bring inputs trap.
    pub traps: usize,
    pub queue: VecDeque<String>,
    /// Every action so far.
    pub actions: Vec<Value>,
    /// The loads and calls that wait for `advance`. With `None` each is answered at once.
    pending: Option<Vec<Value>>,
    /// The Operands that are in a pass.
    active: BTreeSet<String>,
    timers: BTreeMap<String, i64>,
    version: u64,
}

impl Host {
    pub fn new(manifest: &str) -> Self {
        let setup = serde_json::from_value(json!({"systemNamespace": "sys", "resync": RESYNC})).unwrap();
        let mut host = Self {
            controller: Controller::new(setup),
            now: START,
            objects: BTreeMap::new(),
            scripted: None,
            load_faults: BTreeMap::new(),
            traps: 0,
            queue: VecDeque::new(),
            actions: Vec::new(),
            pending: None,
            active: BTreeSet::new(),
            timers: BTreeMap::new(),
            version: 0,
        };
        host.store(BLUEPRINT, blueprint(manifest));
        host.store(CRD, json!({"metadata": {"uid": "crd"}}));
        host
    }

    /// A new controller in the same cluster, whose passes go on only by `advance`. What was under way is lost.
    pub fn restarted(&self) -> Self {
        let (objects, now, version) = (self.objects.clone(), self.now, self.version);
        let mut host = Self { objects, now, version, pending: Some(Vec::new()), ..Self::new("") };
        let operands = self.objects.values().filter(|object| object["kind"] == "Operand");
        operands.for_each(|operand| host.put_operand(operand.clone()));
        let records = self.objects.iter().filter(|(id, _)| is_record(id));
        records.for_each(|(id, object)| host.put_owned(id, object.clone()));
        host.tell(json!("synced"));
        host
    }

    /// Starts a pass, or answers one that waits, as `choice` picks. Returns false when there is nothing to do.
    pub fn advance(&mut self, choice: usize) -> bool {
        let idle: Vec<usize> = (0..self.queue.len()).filter(|at| !self.active.contains(&self.queue[*at])).collect();
        let pending = self.pending.as_mut().unwrap();
        match choice.checked_rem(pending.len() + idle.len()) {
            None => return false,
            Some(at) if at < pending.len() => {
                let action = pending.swap_remove(at);
                self.perform(&action);
            }
            Some(at) => {
                let operand = self.queue.remove(idle[at - pending.len()]).unwrap();
                self.active.insert(operand.clone());
                self.tell(json!({"dequeued": {"operand": operand}}));
            }
        }
        true
    }

    pub fn fire_timers(&mut self) {
        let now = self.now;
        let due: Vec<_> = self.timers.extract_if(.., |_, at| *at <= now).collect();
        due.into_iter().for_each(|(operand, _)| self.tell(json!({"timerFired": {"operand": operand}})));
    }

    /// Stores an object with no watch seeing it, and gives its new version.
    pub fn store(&mut self, id: &str, mut object: Value) -> String {
        self.version += 1;
        object["metadata"]["resourceVersion"] = json!(self.version.to_string());
        self.objects.insert(id.to_owned(), object);
        self.version.to_string()
    }

    pub fn put_input(&mut self, id: &str, object: Value) {
        let version = self.store(id, object);
        self.tell(json!({"inputChanged": {"id": id, "version": version}}));
    }

    pub fn put_owned(&mut self, id: &str, object: Value) {
        let owner = object["metadata"]["annotations"]["fitout.dev/owner"].clone();
        let version = self.store(id, object);
        match is_record(id) {
            true => self.tell(json!({"inventoryChanged": {"id": id, "operand": owner}})),
            false => self.tell(json!({"ownedChanged": {"id": id, "version": version, "owner": owner}})),
        }
    }

    pub fn remove(&mut self, id: &str) -> Value {
        let object = self.objects.remove(id).unwrap();
        if let Some(operand) = id.strip_prefix(&operand_id("")) {
            self.tell(json!({"operandDeleted": {"operand": operand}}));
        } else if is_record(id) {
            self.tell(json!({"inventoryChanged": {"id": id}}));
        }
        object
    }

    pub fn put_operand(&mut self, operand: Value) {
        let metadata = &operand["metadata"];
        let [namespace, name, uid] = ["namespace", "name", "uid"].map(|key| metadata[key].as_str().unwrap_or_default());
        let watched = json!({
            "id": {"namespace": namespace, "name": name, "uid": uid, "blueprint": operand["spec"]["blueprint"]},
            "generation": metadata["generation"].as_i64().unwrap_or(0),
            "observedGeneration": operand["status"]["observedGeneration"],
            "deleting": metadata.get("deletionTimestamp").is_some(),
            "holdsSlot": operand["status"]["rollout"]["holdsPlace"] == true,
        });
        self.store(&operand_id(&format!("{namespace}/{name}")), operand);
        self.tell(json!({"operandChanged": watched}));
    }

    /// Creates the Operands, and runs their passes.
    pub fn install(&mut self, keys: &[&str]) {
        keys.iter().for_each(|key| self.put_operand(operand(key)));
        self.tell(json!("synced"));
        self.drain();
    }

    /// Gives the Operand a pass, as its timer would, and returns that pass's actions.
    pub fn resync(&mut self, key: &str) -> Vec<Value> {
        let since = self.actions.len();
        self.tell(json!({"timerFired": {"operand": key}}));
        self.drain();
        self.actions[since..].to_vec()
    }

    pub fn status(&self, key: &str) -> &Value {
        &self.objects[&operand_id(key)]["status"]
    }

    pub fn reason(&self, key: &str) -> &str {
        self.status(key)["conditions"][0]["reason"].as_str().unwrap_or_default()
    }

    /// The latest action of this kind.
    pub fn last(&self, kind: &'static str) -> &Value {
        of_kind(&self.actions, kind).last().unwrap()
    }

    /// Works through the queue, one Operand at a time.
    pub fn drain(&mut self) {
        while let Some(operand) = self.queue.pop_front() {
            self.tell(json!({"dequeued": {"operand": operand}}));
            assert_eq!(self.last("done")["operand"], operand);
        }
    }

    pub fn tell(&mut self, event: Value) {
        self.step(&json!({"scheduler": event}));
    }

    /// Carries out the event's actions, and those that follow from them.
    pub fn step(&mut self, event: &Value) {
        for action in self.controller.step_json(event.to_string(), self.now) {
            let action = serde_json::to_value(action).unwrap();
            match &mut self.pending {
                Some(pending) if action["do"] == "load" || action["do"] == "call" => pending.push(action),
                Some(_) => self.perform(&action),
                None => {
                    self.actions.push(action.clone());
                    self.perform(&action);
                }
            }
        }
    }

    fn perform(&mut self, action: &Value) {
        let pass = &action["pass"];
        let to_pass = |event| json!({"pass": {"id": pass, "event": event}});
        match action["do"].as_str().unwrap() {
            "enqueue" if !self.queue.iter().any(|queued| action["operand"] == *queued) => {
                self.queue.push_back(action["operand"].as_str().unwrap().to_owned());
            }
            "done" => drop(self.active.remove(action["operand"].as_str().unwrap())),
            "setTimer" => {
                let after = ["after", "latest"].iter().filter_map(|key| action[key].as_i64()).min().unwrap();
                self.timers.insert(action["operand"].as_str().unwrap().to_owned(), self.now + after);
            }
            "startPass" => self.step(&to_pass(json!({"start": action["start"]}))),
            "resumePass" => self.step(&to_pass(json!({"decided": action["decision"]}))),
            "tellScheduler" => self.tell(json!({"message": {"pass": pass, "message": action["message"]}})),
            "load" if self.traps > 0 => {
                self.traps -= 1;
                self.tell(json!({"passTrapped": {"pass": pass, "culprit": true, "error": "unreachable"}}));
            }
            "load" => {
                let requests = action["requests"].as_array().unwrap();
                let results: Vec<_> = requests.iter().filter_map(|request| self.load(&request["target"])).collect();
                self.step(&to_pass(json!({"loaded": results})));
            }
            "call" => {
                for call in action["calls"].as_array().unwrap() {
                    let (status, text) = self.call(call);
                    let answer = json!({"response": {"status": status, "text": text}});
                    self.step(&to_pass(json!({"answered": {"index": call["index"], "answer": answer}})));
                }
            }
            _ => {}
        }
    }

    fn load(&self, target: &Value) -> Option<Value> {
        let id = target["id"].as_str().unwrap();
        let mut result = json!({"id": id, "objects": [], "forbidden": []});
        if let Some(fault) = self.load_faults.get(id) {
            result.as_object_mut().unwrap().extend(fault.as_object()?.clone());
            return Some(result);
        }
        let is_wanted = |other: &str| other == id || id.strip_suffix("/*").is_some_and(|kind| other.starts_with(kind));
        let found = self.objects.iter().filter(|(other, _)| is_wanted(other));
        result["objects"] = found
            .map(|(id, it)| json!({"id": id, "version": it["metadata"]["resourceVersion"], "text": it.to_string()}))
            .collect();
        Some(result)
    }

    fn call(&mut self, call: &Value) -> (u16, String) {
        if let Some(answers) = &mut self.scripted
            && call.get("user").is_some()
        {
            return answers.pop_front().unwrap_or_else(|| panic!("no answer is left for {call}"));
        }
        let id = call["target"]["id"].as_str().unwrap();
        let (mut body, live) = (body_of(call), self.objects.get(id).cloned());
        match (call["verb"].as_str().unwrap(), live) {
            ("get", _) if ["ServiceAccount", "Namespace"].iter().any(|it| call["target"]["kind"] == *it) => {
                return (200, "{}".into());
            }
            ("list", _) => return (403, "{}".into()),
            ("dry-run", _) => return (200, body.to_string()),
            ("apply", live) => {
                body["metadata"]["uid"] = json!(id);
                body["metadata"]["generation"] = json!(self.version);
                body["metadata"]["managedFields"] = json!([{"manager": "fitout", "operation": "Apply"}]);
                body["status"] = live.map_or(Value::Null, |live| live["status"].clone());
                self.put_owned(id, body);
            }
            (_, None) => return (404, "{}".into()),
            ("delete", _) => return (200, self.remove(id).to_string()),
            ("patch" | "patch-status", Some(mut live)) => {
                for operation in body.as_array().unwrap().iter().filter(|operation| operation["op"] == "add") {
                    let keys = operation["path"].as_str().unwrap().split('/').skip(1);
                    *keys.fold(&mut live, |node, key| &mut node[key]) = operation["value"].clone();
                }
                if live["kind"] == "Operand" { self.put_operand(live) } else { self.put_owned(id, live) }
            }
            _ => {}
        }
        (200, self.objects[id].to_string())
    }
}

fn is_record(id: &str) -> bool {
    id.starts_with("fitout.dev/Inventory/") || id.starts_with("apps/ControllerRevision/")
}

pub fn of_kind<'a>(actions: &'a [Value], kind: &'a str) -> impl Iterator<Item = &'a Value> {
    actions.iter().filter(move |action| action["do"] == kind)
}

pub fn calls(actions: &[Value]) -> impl Iterator<Item = &Value> {
    of_kind(actions, "call").flat_map(|action| action["calls"].as_array().unwrap())
}

pub fn body_of(call: &Value) -> Value {
    serde_json::from_str(call["body"].as_str().unwrap_or("null")).unwrap()
}
