//! One exhaustive check of one network, with only those shortcuts that its rules allow.

use faultgap_rules::Input;

use crate::{
    Containment, Faults, Machine, Resources, Stabilization, Unfinished,
    analysis::stabilization,
    containment::{Shortcuts, containment},
    levels::Shifts,
    probe::shifts,
};

/// What to check.
#[derive(Clone, Copy)]
pub struct Question<'a> {
    pub resources: Resources<'a>,
    /// Whether to follow every start.
    pub stabilization: bool,
    /// The faults to try in every legitimate configuration.
    pub faults: Option<&'a Faults>,
    /// Legitimate configurations that may lie outside the start values.
    pub known_legitimate: &'a [Vec<i64>],
    /// The number of steps within which to find the chance of settling.
    pub within: Option<u64>,
}

pub struct Answer {
    /// For showing the cases.
    pub machine: Machine,
    pub stabilization: Option<Stabilization>,
    pub containment: Option<Containment>,
    /// The levels drift for ever, so the answer rests on a test that only their differences matter.
    pub merges_shifts: bool,
}

impl Answer {
    /// About how many times the rules of the whole network could have run in the time that this took.
    pub fn work(&self) -> u64 {
        self.machine.loads + self.stabilization.as_ref().map_or(0, |found| found.work)
    }

    /// Whether every run comes to rest, so that none drifts for ever.
    fn is_finite(&self) -> bool {
        self.machine.silent
            && self.stabilization.iter().all(|found| found.worst_steps.value.is_some())
            && self.containment.iter().flat_map(|found| &found.worst).all(|(_, worst)| worst.value.is_some())
    }
}

impl Question<'_> {
    pub fn answer(self) -> Result<Answer, Unfinished> {
        let machine = (self.resources.machine)();
        if !machine.levels.exist() {
            return self.answer_with(machine, Shifts::Apart);
        }
        let near = machine.usual_levels(self.known_legitimate);
        match self.answer_with(machine, Shifts::ApartWithin(near)) {
            Err(Unfinished::LevelsDrift) => {}
            answer => return answer,
        }
        match self.answer_with((self.resources.machine)(), Shifts::Merged) {
            Ok(answer) if !answer.is_finite() => Ok(answer),
            Ok(_) | Err(Unfinished::LevelsMatter | Unfinished::RulesFailed(_)) => {
                self.answer_with((self.resources.machine)(), Shifts::Apart)
            }
            Err(why) => Err(why),
        }
    }

    fn answer_with(&self, mut machine: Machine, shifts: Shifts) -> Result<Answer, Unfinished> {
        let Resources { limits, watch, .. } = self.resources;
        let merges_shifts = shifts == Shifts::Merged;
        machine.levels.shifts = shifts;
        let stabilization = self
            .stabilization
            .then(|| stabilization(&mut machine, self.within, self.resources))
            .transpose()?;
        // How often this machine was loaded so far depends on the threads.
        machine.loads = 0;
        let contain = |faults| {
            let shortcuts = self.shortcuts(&machine);
            containment(&mut machine, faults, self.known_legitimate, shortcuts, limits, watch)
        };
        let containment = self.faults.map(contain).transpose()?;
        Ok(Answer { machine, stabilization, containment, merges_shifts })
    }

    fn shortcuts(&self, machine: &Machine) -> Shortcuts {
        let (mut tested, mut rows) = ((self.resources.machine)(), machine.samples());
        rows.extend(self.known_legitimate.iter().take(rows.len()).cloned());
        Shortcuts {
            primaries_first: tested.do_without(Input::AuxiliaryInJudge)
                && !tested.judges_by_auxiliaries(&rows),
            one_shift: machine.levels.exist()
                && tested.do_without(Input::AbsoluteLevels)
                && !rows.iter().any(|row| tested.feels_shifts(row, shifts().take(6))),
        }
    }
}
