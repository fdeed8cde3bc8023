//! Tarjan's strongly connected components, each handed over after all those that it can reach.

use crate::{
    Unfinished,
    space::{Id, Space, Steps},
};

const UNSEEN: u32 = 0;
const DONE: u32 = u32::MAX;
/// The steps of this many of the deepest configurations are kept, which saves working most of them out twice.
pub const KEPT: usize = 32;

pub struct Component<'a> {
    /// In the order in which the search left them, which puts most after those that they step to.
    pub members: &'a [Id],
    /// The steps of its only member, if it has no cycle.
    pub acyclic: Option<&'a Steps>,
    marks: &'a [u32],
}

impl Component<'_> {
    /// The place among the members of a configuration that one of them steps to.
    #[inline]
    pub fn place(&self, id: Id) -> Option<usize> {
        let mark = self.marks[id as usize];
        (mark != DONE).then(|| (mark - self.marks[self.members[0] as usize]) as usize)
    }
}

struct Frame {
    id: Id,
    /// The lowest mark that it is known to reach.
    low: u32,
    /// Where its part of `pending` begins.
    first_pending: usize,
}

pub struct Components {
    /// Whether runs go on from settled configurations.
    past_settled: bool,
    /// For an open configuration, its place in `open`, from 1.
    marks: Vec<u32>,
    open: Vec<Id>,
    /// The open configurations that the search has left.
    left: Vec<Id>,
    frames: Vec<Frame>,
    pending: Vec<Id>,
    kept: Vec<(Id, Steps)>,
}

impl Components {
    pub fn new(past_settled: bool) -> Self {
        let kept = vec![(Id::MAX, Steps::default()); KEPT];
        Self {
            past_settled,
            marks: Vec::new(),
            open: Vec::new(),
            left: Vec::new(),
            frames: Vec::new(),
            pending: Vec::new(),
            kept,
        }
    }

    /// Of the first `len` configurations, takes these and all that they reach as visited.
    pub fn skip(&mut self, len: usize, is_visited: impl Fn(Id) -> bool) {
        let unmarked = self.marks.len() as Id..len as Id;
        self.marks.extend(unmarked.map(|id| if is_visited(id) { DONE } else { UNSEEN }));
    }

    /// Visits what `root` reaches and no earlier walk has.
    #[inline]
    pub fn walk(
        &mut self,
        space: &mut Space,
        root: Id,
        mut visit: impl FnMut(&mut Space, &Component) -> Result<(), Unfinished>,
    ) -> Result<(), Unfinished> {
        if self.marks.get(root as usize) == Some(&DONE) || !space.allows(root) {
            return Ok(());
        }
        self.enter(space, root)?;
        while let Some(frame) = self.frames.last_mut() {
            if self.pending.len() > frame.first_pending {
                let next = self.pending.pop().expect("the frame has some pending");
                match self.marks[next as usize] {
                    UNSEEN => self.enter(space, next)?,
                    mark => frame.low = frame.low.min(mark),
                }
                continue;
            }
            let (id, low, mark) = (frame.id, frame.low, self.marks[frame.id as usize]);
            self.frames.pop();
            self.left.push(id);
            if low < mark {
                self.frames.last_mut().into_iter().for_each(|parent| parent.low = parent.low.min(low));
                continue;
            }
            let slot = self.frames.len() % KEPT;
            // Only a step back to itself, or from one of its descendants, brings `low` down to its mark.
            let is_acyclic = low > mark;
            if is_acyclic && self.kept[slot].0 != id {
                self.expand(space, id, slot)?;
            }
            let first = self.left.len() - (self.open.len() + 1 - mark as usize);
            let members = &self.left[first..];
            members.iter().zip(mark..).for_each(|(&member, mark)| self.marks[member as usize] = mark);
            visit(
                space,
                &Component { members, acyclic: is_acyclic.then_some(&self.kept[slot].1), marks: &self.marks },
            )?;
            self.open.truncate(mark as usize - 1);
            self.left.drain(first..).for_each(|member| self.marks[member as usize] = DONE);
        }
        assert!(self.open.is_empty() && self.pending.is_empty(), "a walk closes all that it opens");
        Ok(())
    }

    #[inline]
    fn expand(&mut self, space: &mut Space, id: Id, slot: usize) -> Result<(), Unfinished> {
        let (owner, steps) = &mut self.kept[slot];
        *owner = id;
        steps.clear();
        if self.past_settled || !space.legitimacy(id).settled { space.expand(id, steps) } else { Ok(()) }
    }

    #[inline]
    fn enter(&mut self, space: &mut Space, id: Id) -> Result<(), Unfinished> {
        let slot = self.frames.len() % KEPT;
        self.expand(space, id, slot)?;
        self.marks.resize(space.len(), UNSEEN);
        self.open.push(id);
        space.done += u64::from(space.rotations(id));
        space.count_steps(id, &self.kept[slot].1);
        self.marks[id as usize] = self.open.len() as u32;
        let mut frame = Frame { id, low: DONE, first_pending: self.pending.len() };
        for outcome in &self.kept[slot].1.outcomes {
            match self.marks[outcome.to as usize] {
                UNSEEN => self.pending.push(outcome.to),
                mark => frame.low = frame.low.min(mark),
            }
        }
        self.frames.push(frame);
        Ok(())
    }
}
