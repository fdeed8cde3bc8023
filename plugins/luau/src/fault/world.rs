//! A script's `world`: each method is one of [`World`]'s.

use std::{
    cell::{Cell, RefCell},
    collections::BTreeMap,
    rc::Rc,
    sync::Arc,
};

use faultgap_kernel::{
    Stream, Time,
    fault::{
        Among, Corruption, Damage, Effect, Interference, Passage, Recovery, RuleId, Scope, Victims, World,
    },
};
use faultgap_settings::{Problem, Value as Setting};
use faultgap_topology::NodeId;
use mlua::RegistryKey;
use serde::Deserialize;

use super::{TargetFacts, compiled, graph, passage};
use crate::{
    data::{from_setting, millis},
    random::{self, RANDOM},
    script::Instance,
    vm::{Answer, Argument, Handler, Host, LARGEST, Result, ValueRef, Values, Vm},
};

#[rustfmt::skip]
const METHODS: &[&str] = &[
    "nodes", "neighbours", "name", "find",
    "now", "strike_number", "leaders", "read", "is_up", "is_linked", "withheld", "pick", "blame", "after",
    "new_episode", "leave_to_chance",
    "corrupt", "flip_bit", "wipe", "write", "crash", "recover", "pause", "resume", "drift", "reconfigure",
    "unlink", "relink", "litter", "intercept", "lift", "contents",
];

/// The steps that it costs to act on the world or to schedule something, besides one for each neighbour that is told.
pub const ACTION: usize = 32;

/// One fault in one trial.
pub struct Session {
    pub vm: Vm,
    world: RegistryKey,
    options: RegistryKey,
    strike: Handler,
    target: Arc<TargetFacts>,
    /// The rules for messages, by the numbers that the script knows them by. Lifted ones are taken out.
    rules: RefCell<BTreeMap<u32, RuleId>>,
    intercepts: Cell<u32>,
    pub compiled: RefCell<compiled::Rules>,
}

impl Session {
    pub(super) fn new(
        Instance { vm, declaration, options }: Instance,
        target: Arc<TargetFacts>,
        option_names: &[String],
    ) -> Result<Self> {
        let strike = vm.required_handler(&declaration, "strike")?;
        let world = vm.keep(vm.library(METHODS)?)?;
        let compiled = compiled::Rules::new(vm.lua.registry_value(&options)?, option_names.to_vec()).into();
        Ok(Self {
            vm,
            compiled,
            world,
            options,
            strike,
            target,
            rules: RefCell::default(),
            intercepts: Cell::new(0),
        })
    }

    pub fn strike(self: &Rc<Self>, world: &mut World) {
        self.act(&self.strike, world);
    }

    fn act(self: &Rc<Self>, handler: &Handler, world: &mut World) {
        let arguments = [Argument::Kept(&self.world), Argument::Kept(&self.options)];
        self.compiled.borrow_mut().begin_strike(&self.vm);
        self.vm.call(handler, arguments, &mut WorldHost { session: self, world, draws: None }, |_| Ok(()));
        self.compiled.borrow_mut().end_strike();
        self.report(world);
    }

    /// Ends the trial if the script has failed.
    pub fn report(&self, world: &mut World) {
        self.vm.failure().into_iter().for_each(|reason| world.fail(reason.to_owned()));
    }

    /// Reads the arguments of `world:after`.
    pub fn later(self: &Rc<Self>, arguments: Values) -> Result<(Time, impl FnOnce(&mut World) + use<>)> {
        arguments.spend(ACTION);
        let (session, handler) = (self.clone(), arguments.handler(1, "after")?);
        Ok((arguments.get(0).span("the delay")?, move |world: &mut World| session.act(&handler, world)))
    }
}

struct WorldHost<'a, 'w> {
    session: &'a Rc<Session>,
    world: &'a mut World<'w>,
    /// Taken at the first draw, so that a script which draws nothing has the same keys as a built-in fault.
    draws: Option<Stream>,
}

/// The second argument of `corrupt` and its kin.
#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
struct Harm {
    variables: Vec<String>,
    scope: Option<Scope>,
    offset: Option<(i32, i32)>,
    bit: Option<u8>,
}

impl Host for WorldHost<'_, '_> {
    fn serve(&mut self, function: &'static str, arguments: Values) -> Result<Answer> {
        match function {
            RANDOM => random::draw(arguments, self.draws.get_or_insert_with(|| self.world.draws())),
            _ if graph::METHODS.contains(&function) || !METHODS.contains(&function) => {
                graph::serve(self.world.graph(), function, arguments)
            }
            "intercept" | "litter" | "drift" | "pause"
                if let Some(reason) = &self.session.target.without_messages =>
            {
                Err(format!("`{function}` cannot be used: {reason}").into())
            }
            _ => self.ask(function, arguments.of_method("world", function)?),
        }
    }
}

impl WorldHost<'_, '_> {
    /// The methods that return something.
    fn ask(&mut self, method: &'static str, arguments: Values) -> Result<Answer> {
        let (graph, lua) = (self.world.graph(), arguments.lua);
        Ok(match method {
            "now" => millis(self.world.now()).into(),
            "strike_number" => (self.world.strike_number() as f64 + 1.0).into(),
            "leaders" => {
                arguments.spend(graph.node_count() as usize);
                graph::list(lua, &self.world.leaders())?
            }
            "read" => {
                arguments.spend(self.session.target.variables.len());
                let name: String = arguments.setting(1)?;
                self.check_variable(&name)?;
                match self.world.read_value(graph::node(graph, arguments)?, &name).unwrap_or_default() {
                    Setting::Number(number) => number.as_f64().unwrap_or_default().into(),
                    written => {
                        arguments.spend(faultgap_settings::inline(&written).len());
                        Answer::Value(from_setting(lua, &written)?)
                    }
                }
            }
            "is_up" => self.world.is_up(graph::node(graph, arguments)?).into(),
            "is_linked" => self.world.is_linked(graph::link(graph, arguments)?).into(),
            "withheld" => {
                arguments.spend(self.world.withheld().len());
                Answer::Value(from_setting(lua, &faultgap_settings::write(&self.world.withheld()))?)
            }
            "pick" => {
                let victims: Victims = arguments.setting(0)?;
                if matches!(victims, Victims::Random { random: 0, .. }) {
                    return Err("`random` must be at least 1".into());
                }
                let picked = self.world.try_pick(&victims)?;
                let searched = match victims {
                    Victims::Random { distance: Some(_), .. } => graph.node_count() + graph.link_count(),
                    Victims::Random { random, among: Among::All, .. } if picked.len() == random as usize => 0,
                    Victims::Listed(_) => 0,
                    _ => graph.node_count(),
                };
                arguments.spend(ACTION + picked.len() + searched as usize);
                graph::list(lua, &picked)?
            }
            "intercept" => {
                let (session, rule) = (self.session.clone(), Rc::new(arguments.handler(0, "intercept")?));
                let effect = arguments.setting::<Option<Effect>>(1)?.unwrap_or(Effect::Condition);
                self.session.intercepts.update(|count| count + 1);
                let number = self.session.intercepts.get();
                self.session.compiled.borrow_mut().in_force.insert(number, rule.clone());
                let judge = move |message: &mut Passage| passage::judge(&session, number, &rule, message);
                let id = self.world.interfere(Interference::everywhere(effect), judge);
                let mut rules = self.session.rules.borrow_mut();
                rules.insert(number, id);
                // Each message goes past every rule in force.
                arguments.spend(ACTION * rules.len());
                number.into()
            }
            _ => self.act(method, arguments).map(|()| Answer::Nothing)?,
        })
    }

    fn act(&mut self, method: &'static str, arguments: Values) -> Result<()> {
        let graph = self.world.graph();
        let (node, link) = (|| graph::node(graph, arguments), || graph::link(graph, arguments));
        if method != "after" {
            let first = matches!(arguments.get(0), ValueRef::Number(_)).then(node).and_then(Result::ok);
            arguments.spend(ACTION + first.map_or(0, |node| graph.degree(node) as usize));
        }
        match method {
            "blame" => self.world.blame(node()?),
            "new_episode" => self.world.new_episode(),
            "leave_to_chance" => self.world.leave_to_chance(),
            "after" => {
                self.session.later(arguments).map(|(delay, action)| self.world.after(delay, action))?
            }
            "corrupt" | "flip_bit" | "wipe" => self.corrupt(node()?, harm(method, arguments.setting(1)?)?)?,
            "write" => {
                for corruption in writing(arguments.setting(1)?)? {
                    self.corrupt(node()?, corruption)?;
                }
            }
            "crash" => self.world.crash(node()?),
            "recover" => {
                self.world.recover(node()?, arguments.setting::<Option<Recovery>>(1)?.unwrap_or_default())
            }
            "pause" => self.world.pause(node()?),
            "resume" => self.world.resume(node()?),
            "drift" => match arguments.get(1) {
                ValueRef::Nil => self.world.drift(node()?, None),
                ValueRef::Number(rate @ 0.001..=1000.0) => self.world.drift(node()?, Some(rate)),
                other => return Err(other.is_not("the rate", "from 0.001 to 1000")),
            },
            "reconfigure" => {
                let modes = &self.session.target.modes;
                let mode = |name: String| {
                    modes.get(&name).cloned().ok_or("a mode must be an option of the type `mode`")
                };
                self.world
                    .reconfigure(node()?, arguments.setting::<Option<String>>(1)?.map(mode).transpose()?);
            }
            "unlink" => self.world.unlink(link()?),
            "relink" => self.world.relink(link()?),
            "litter" => self.world.litter(link()?),
            "lift" => {
                let count = self.session.intercepts.get();
                let place = arguments.get(0).ordinal("what `intercept` returned", count)?;
                self.session.compiled.borrow_mut().in_force.remove(&(place + 1));
                let rule = self.session.rules.borrow_mut().remove(&(place + 1));
                rule.into_iter().for_each(|rule| self.world.lift(rule));
            }
            _ => {
                return Err(
                    format!("`{method}` can be used only in the function given to `intercept`").into()
                );
            }
        }
        Ok(())
    }

    fn corrupt(&mut self, node: NodeId, corruption: Corruption) -> Result<()> {
        if self.session.target.variables.is_empty() {
            return Err("this protocol declares no variables to corrupt".into());
        }
        corruption.variables.iter().try_for_each(|name| self.check_variable(name))?;
        self.world.corrupt(node, &Arc::new(corruption));
        // A value that the variable cannot hold is found by the protocol's side, which knows no line.
        self.world.protocol_failure().map_or(Ok(()), |reason| Err(reason.into()))
    }

    fn check_variable(&self, name: &str) -> Result<()> {
        let known = &self.session.target.variables;
        if known.contains(&name) { Ok(()) } else { Err(Problem::unknown("variable", name, known).into()) }
    }
}

fn harm(method: &str, Harm { variables, scope, offset, bit }: Harm) -> Result<Corruption> {
    let (damage, usual_scope) = match (method, offset, bit) {
        ("corrupt", None, None) => (Damage::Redraw, Scope::Node),
        ("corrupt", Some((least, most)), None) if least <= most => {
            (Damage::Shift(least.into(), most.into()), Scope::Node)
        }
        ("flip_bit", None, None | Some(..32)) => (Damage::FlipBit(bit.map(u32::from)), Scope::State),
        ("wipe", None, None) => (Damage::Wipe, Scope::Node),
        _ => {
            return Err(
                "`corrupt` takes `offset = {least, most}`, and `flip_bit` takes `bit` from 0 to 31".into()
            );
        }
    };
    Ok(Corruption { damage, scope: scope.unwrap_or(usual_scope), variables })
}

/// Numbers are written as `read` gives them, and named values and collections as a scenario writes them.
fn writing(mut changes: BTreeMap<String, Setting>) -> Result<impl Iterator<Item = Corruption>> {
    let written: BTreeMap<_, _> =
        changes.extract_if(.., |_, value| !value.is_number() && !value.is_bool()).collect();
    let number = |(name, value): (&String, &Setting)| match value.as_bool() {
        Some(flag) => Ok(flag.into()),
        None => value.as_f64().map_or(ValueRef::Other, ValueRef::Number).whole(name, -LARGEST, LARGEST),
    };
    let numbers = Damage::Write(changes.iter().map(number).collect::<Result<_>>()?);
    let parts = [(Damage::Set(faultgap_settings::write(&written)), written), (numbers, changes)];
    let parts = parts.into_iter().filter(|(_, values)| !values.is_empty());
    Ok(parts.map(|(damage, values)| Corruption {
        damage,
        scope: Scope::State,
        variables: values.into_keys().collect(),
    }))
}
