//! Which nodes get a line in the space-time diagram, and in what order.

use std::ops::RangeInclusive;

use super::story::Story;

const MOST_LANES: usize = 48;

/// From top to bottom. The first victim is in the middle, and its branches run outwards on either side.
pub fn choose(story: &Story, steps: &RangeInclusive<usize>) -> Vec<usize> {
    let nodes = &story.replay.nodes;
    let first_change = |node: usize| {
        story.appearances[node].iter().skip(1).map(|(step, _)| *step).find(|step| steps.contains(step))
    };
    let mut lanes: Vec<usize> = (0..nodes.len()).collect();
    if nodes.iter().all(|node| node.hops == nodes[0].hops)
        && (nodes[0].hops.is_none() || nodes.len() <= MOST_LANES)
    {
        lanes.truncate(MOST_LANES);
        return lanes;
    }
    // The first fault touches every node that had changed before it, so only its victims count as active then.
    let is_active = |node: usize| {
        let appearances = story.appearances[node].windows(2).filter(|pair| steps.contains(&pair[1].0));
        appearances.clone().any(|pair| {
            pair[1].1.status > pair[0].1.status
                || pair[1].1.struck
                || pair[1].1.variables != pair[0].1.variables
        })
    };
    lanes.sort_by_cached_key(|&node| {
        (!is_active(node), nodes[node].hops.unwrap_or(u32::MAX), first_change(node))
    });
    lanes.truncate(MOST_LANES);

    let mut neighbours = vec![Vec::new(); nodes.len()];
    let mut waiting = vec![false; nodes.len()];
    lanes.iter().for_each(|&node| waiting[node] = true);
    for (a, b) in story.replay.edges.iter().map(|&(a, b)| (a as usize, b as usize)) {
        neighbours[a].push(b);
        neighbours[b].push(a);
    }
    lanes.into_iter().flat_map(|root| around(root, &neighbours, &mut waiting)).collect()
}

/// The waiting nodes that hang together with `root`.
fn around(root: usize, neighbours: &[Vec<usize>], waiting: &mut [bool]) -> Vec<usize> {
    if !std::mem::take(&mut waiting[root]) {
        return Vec::new();
    }
    // Breadth first, with each node's place in the search and that of its parent.
    let mut found = vec![(root, 0)];
    for parent in 0..MOST_LANES {
        let Some(&(node, _)) = found.get(parent) else { break };
        found.extend(
            neighbours[node]
                .iter()
                .filter(|&&next| std::mem::take(&mut waiting[next]))
                .map(|&next| (next, parent)),
        );
    }
    let mut sides = [Vec::new(), Vec::new()];
    for branch in branches(0, &found).into_iter().rev() {
        sides[usize::from(sides[1].len() <= sides[0].len())].extend(branch);
    }
    let [above, below] = sides;
    above.into_iter().rev().chain([root]).chain(below).collect()
}

/// The subtrees below one place of the search, smallest first, which keeps neighbours close together.
fn branches(place: usize, found: &[(usize, usize)]) -> Vec<Vec<usize>> {
    let children = (place + 1..found.len()).filter(|&child| found[child].1 == place);
    let mut all: Vec<Vec<usize>> =
        children.map(|child| [vec![found[child].0], branches(child, found).concat()].concat()).collect();
    all.sort_by_key(Vec::len);
    all
}
