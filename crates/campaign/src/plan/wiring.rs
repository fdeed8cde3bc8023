//! `topology` and `network` for protocols that lay out their own nodes, or send no messages.

use faultgap_kernel::fault::Carrier;
use faultgap_rules::{Description, Wiring};
use faultgap_settings::{Problem, ProblemKind, Value, inline, write};
use faultgap_topology::Spec;

/// The keys of `network` that a channel heeds.
const CHANNEL_KEYS: [&str; 2] = ["loss", "corrupt"];

/// The scenario with the protocol's own topology filled in. Refuses what the protocol has no use for.
pub fn complete(tree: &Value, name: &str, description: &Description) -> Result<Value, Problem> {
    check_network(&tree["network"], name, description.carrier)?;
    let given = &tree["topology"];
    let usual = match &description.wiring {
        Wiring::Given => return Ok(tree.clone()),
        Wiring::Own(_) if !given.is_null() => {
            return Err(Problem::unused("topology", format!("`{name}` lays out its own nodes")));
        }
        Wiring::Line(_) if given.get("kind").is_some_and(|kind| kind != "path") => {
            let reason = format!("`{name}` has its nodes on a line");
            let problem =
                Problem::unused("topology.kind", reason).hint("write {kind: path, nodes: 16}, for example");
            // Another cell may use this topology, and this one can follow it if it says how many nodes there are.
            return Err(if given.get("nodes").is_some() {
                problem
            } else {
                problem.of_kind(ProblemKind::Invalid)
            });
        }
        Wiring::Line(nodes) => write(&Spec::Path { nodes: (*nodes).into(), overlay: None }),
        Wiring::Usual(spec) | Wiring::Own(spec) => write(spec),
    };
    let mut tree = tree.clone();
    match given {
        Value::Null => tree["topology"] = usual,
        Value::Mapping(keys) if !keys.contains_key("kind") => {
            tree["topology"]["kind"] = usual["kind"].clone()
        }
        _ => {}
    }
    Ok(tree)
}

fn check_network(network: &Value, name: &str, carrier: Carrier) -> Result<(), Problem> {
    let keys = network.as_mapping().into_iter().flat_map(|pairs| pairs.keys().map(inline));
    match (carrier, keys.into_iter().find(|key| !CHANNEL_KEYS.contains(&key.as_str()))) {
        (Carrier::Nothing, _) if !network.is_null() => {
            Err(Problem::unused("network", format!("with these options `{name}` sends nothing")))
        }
        (Carrier::Channel, Some(key)) => {
            Err(Problem::unused(&format!("network.{key}"), format!("`{name}` sends bits, not messages"))
                .hint(
                    "a channel heeds only `loss` and `corrupt`; its timing is among the protocol's options",
                ))
        }
        _ => Ok(()),
    }
}

/// Takes out of the resolved settings those that [`complete`] would refuse.
pub fn trim(resolved: &mut Value, description: &Description) {
    let Some(settings) = resolved.as_mapping_mut() else { return };
    if matches!(description.wiring, Wiring::Own(_)) {
        settings.shift_remove("topology");
    }
    match (description.carrier, settings.get_mut("network").and_then(Value::as_mapping_mut)) {
        (Carrier::Channel, Some(network)) => {
            network.retain(|key, _| CHANNEL_KEYS.contains(&inline(key).as_str()))
        }
        (Carrier::Nothing, _) => drop(settings.shift_remove("network")),
        _ => {}
    }
}
