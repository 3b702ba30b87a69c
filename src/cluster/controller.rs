//! The controller: what it watches, and which reconciler an object goes to.

use super::accepted::{Resource, Resources, reconciled_kinds};
use super::blueprint_status;
use super::blueprints::{self, BLUEPRINT_STATUS, StoredBlueprint};
use super::inputs::{
    CLUSTER_SERVICE_VERSION, CONFIG_MAP, INPUT_KINDS, Input, discovery, package_watches,
};
use super::operand::{OPERAND, Operands, StoredOperand, WATCH_LABEL, upkeep_id};
use super::protocol::{LogLevel, Sample};
use super::queue::Requeue;
use super::runtime::{Role, Runtime};
use super::store::{Change, Table};
use super::watch::Watch;
use crate::model::GROUP;
use crate::object::{DISCOVERY, Id};
use futures_util::FutureExt;
use futures_util::future::LocalBoxFuture;
use serde_json::json;
use std::collections::BTreeSet;
use std::rc::Rc;

pub(super) struct Controller {
    runtime: Rc<Runtime>,
    operands: Operands,
    resources: Resources,
}

impl Controller {
    pub fn new(runtime: Rc<Runtime>) -> Self {
        for trap in runtime
            .setup
            .traps
            .last()
            .into_iter()
            .filter(|trap| trap.fingerprint.is_some())
        {
            let fields = json!({"input": trap.fingerprint, "error": trap.error});
            runtime.log(LogLevel::Warn, "a plan went past a limit", fields);
        }
        Self {
            operands: Operands::new(runtime.clone()),
            resources: Resources::new(runtime.clone()),
            runtime,
        }
    }

    /// ConfigMaps are always selected on the server, by name or by label.
    fn input_watches(&self) -> Vec<Watch> {
        let (setup, store) = (&self.runtime.setup, self.runtime.store());
        let (tenants, system) = (
            setup.watch_namespace.as_deref(),
            Some(setup.system_namespace.as_str()),
        );
        // A watch on every namespace covers the system one too.
        let both = [tenants, tenants.and(system)];
        let declared: Vec<_> = store
            .all::<StoredBlueprint>()
            .map(|(_, it)| it.declared.borrow().clone())
            .collect();
        let settings = INPUT_KINDS.iter().filter(|(kind, _)| {
            !kind.0.is_empty() && ![CLUSTER_SERVICE_VERSION, DISCOVERY].contains(kind)
        });
        let mut watches: Vec<Watch> = settings.map(|(kind, _)| Watch::of(*kind).whole()).collect();

        let packages = Vec::from_iter(declared.iter().filter_map(|it| it.package.as_ref()));
        watches.extend(package_watches(setup, &packages));
        for key in declared
            .iter()
            .filter_map(|it| it.watch_label.as_deref())
            .chain([WATCH_LABEL])
        {
            watches.extend(both.map(|it| {
                Watch::of(CONFIG_MAP)
                    .in_namespace(it)
                    .labelled(&format!("{key}=true"))
            }));
        }
        // Which of these are kept depends on where there are Operands.
        if store
            .tables()
            .any(|table| table.is_of::<StoredOperand>() && !table.state.is_unlisted())
        {
            let local: BTreeSet<&String> = declared.iter().flat_map(|it| &it.local).collect();
            let shared = declared
                .iter()
                .flat_map(|it| &it.shared)
                .filter(|it| tenants.is_some() || !local.contains(it));
            let names = shared
                .map(|name| (system, name))
                .chain(local.iter().map(|name| (tenants, *name)));
            watches.extend(names.map(|(namespace, name)| {
                Watch::of(CONFIG_MAP)
                    .in_namespace(namespace)
                    .named(name)
                    .whole()
            }));
        }
        watches
    }

    /// A Blueprint's status says whether its configuration exists.
    fn report_configured_by(&self, is_concerned: impl Fn(&Id) -> bool) {
        let system = &self.runtime.setup.system_namespace;
        for (id, it) in self.runtime.store().all::<StoredBlueprint>() {
            if is_concerned(&Id::config_map(system, &it.declared.borrow().configuration)) {
                blueprints::plan_report(&self.runtime, &id.name);
            }
        }
    }

    async fn read_blueprint(&self, id: &Id) -> Requeue {
        if let Err(failure) = blueprints::load(&self.runtime, id, false).await {
            let fields = json!({"blueprint": &*id.name, "error": failure.message});
            self.runtime
                .log(LogLevel::Warn, "cannot read a Blueprint", fields);
            return Requeue {
                retry: true,
                ..Requeue::default()
            };
        }
        self.runtime.review_watches();
        self.resources.blueprint_changed();
        // It may have taken a kind from another, or left one to it.
        for (id, _) in self.runtime.store().all::<StoredBlueprint>() {
            blueprints::plan_report(&self.runtime, &id.name);
        }
        Requeue {
            is_gone: true,
            ..Requeue::default()
        }
    }
}

impl Role for Controller {
    fn tables(&self) -> Vec<Table> {
        let tenants = self.runtime.setup.watch_namespace.as_deref();
        let mut tables = vec![
            Table::of::<StoredOperand>(Watch::of(OPERAND).in_namespace(tenants).whole()),
            Table::of::<StoredBlueprint>(Watch::of((GROUP, "v1alpha1", "Blueprint"))),
        ];
        tables.extend(
            self.input_watches()
                .into_iter()
                .map(|watch| Table::of::<Input>(watch.optional())),
        );
        tables.extend(self.operands.tables());
        tables.extend(reconciled_kinds(&self.runtime).iter().map(|it| {
            let namespace = if it.namespace.is_none() {
                tenants
            } else {
                None
            };
            Table::of::<Resource>(
                Watch::of((&it.group, "", &it.kind))
                    .in_namespace(namespace)
                    .whole()
                    .optional(),
            )
        }));
        tables
    }

    fn changed(&self, change: &Change) {
        if let Some([before, after]) = change.of::<StoredBlueprint>() {
            // A write to its status or metadata changes no plan.
            if before
                .zip(after)
                .is_some_and(|(before, after)| before.is_same_spec(after))
            {
                return;
            }
            self.runtime.enqueue(&change.id);
        }
        if let Some([None, _] | [_, None]) = change.of::<Input>()
            && change.id.namespace == self.runtime.setup.system_namespace
        {
            self.report_configured_by(|id| *id == change.id);
        }
        self.operands.changed(change);
        self.resources.changed(change);
    }

    fn watch_changed(&self, watch: &Watch) {
        self.operands.watch_changed(watch);
        self.report_configured_by(|id| watch.reaches(id));
        for it in reconciled_kinds(&self.runtime) {
            if watch.reaches(&Id::new(&it.group, &it.kind, "", "*")) {
                blueprints::plan_report(&self.runtime, &it.blueprint);
            }
        }
    }

    fn comes_first(&self, id: &Id) -> bool {
        id.is(GROUP, "Blueprint")
    }

    fn reconcile(self: Rc<Self>, id: Id) -> LocalBoxFuture<'static, Requeue> {
        let pass = async move {
            match (&*id.group, &*id.kind) {
                (GROUP, "Blueprint") => self.read_blueprint(&id).await,
                (GROUP, BLUEPRINT_STATUS) => {
                    blueprint_status::report(&self.runtime, &self.operands, &id.name).await
                }
                _ if id == discovery::poll_id() => self.operands.discover_again().await,
                _ if id == upkeep_id() => self.operands.keep_up().await,
                (GROUP, "Operand") => {
                    let outcome = self.operands.reconcile(&id).await;
                    self.resources.operand_passed(&id, &outcome).await;
                    self.operands.catch_up(&id, &outcome);
                    outcome.requeue
                }
                _ => self.resources.reconcile(&id).await,
            }
        };
        pass.boxed_local()
    }

    fn gauges(&self) -> Vec<Sample> {
        let depth = self.runtime.queue().busy().count();
        [
            vec![Sample::new("fitout_queue_depth", &[], depth as f64)],
            self.operands.gauges(),
        ]
        .concat()
    }
}
