//! Boolean functions as ordered binary decision diagrams, in which equal functions are one node.

use ahash::AHashMap;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Function(u32);

impl Function {
    pub const FALSE: Self = Self(0);
    pub const TRUE: Self = Self(1);
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Decision {
    pub variable: usize,
    pub if_false: Function,
    pub if_true: Function,
}

/// Bounds the recursion, which goes one level down for each variable on a path.
const MAX_HEIGHT: u16 = 1000;

pub struct Diagrams {
    /// With the most variables on any path from there.
    decisions: Vec<(Decision, u16)>,
    functions: AHashMap<Decision, Function>,
    choices: AHashMap<[Function; 3], Function>,
    /// Once it is zero, no result means anything.
    pub steps_left: usize,
}

impl Diagrams {
    pub fn new(steps: usize) -> Self {
        let constant = |it| (Decision { variable: usize::MAX, if_false: it, if_true: it }, 0);
        let decisions = [Function::FALSE, Function::TRUE].map(constant).into();
        Self { decisions, functions: AHashMap::new(), choices: AHashMap::new(), steps_left: steps }
    }

    /// Whether any steps are left afterwards.
    pub fn spend(&mut self, steps: usize) -> bool {
        self.steps_left = self.steps_left.saturating_sub(steps);
        self.steps_left > 0
    }

    /// `None` for a constant.
    pub fn decision(&self, function: Function) -> Option<Decision> {
        (function.0 > 1).then(|| self.decisions[function.0 as usize].0)
    }

    pub fn variable(&mut self, variable: usize) -> Function {
        self.add(Decision { variable, if_false: Function::FALSE, if_true: Function::TRUE })
    }

    pub fn and(&mut self, left: Function, right: Function) -> Function {
        self.choose(left, right, Function::FALSE)
    }

    pub fn or(&mut self, left: Function, right: Function) -> Function {
        self.choose(left, Function::TRUE, right)
    }

    pub fn not(&mut self, function: Function) -> Function {
        self.choose(function, Function::FALSE, Function::TRUE)
    }

    /// `then` where `condition` is true, and `otherwise` elsewhere.
    pub fn choose(&mut self, condition: Function, then: Function, otherwise: Function) -> Function {
        let parts = [condition, then, otherwise];
        match parts {
            [Function::TRUE, ..] => return then,
            [Function::FALSE, ..] => return otherwise,
            [_, Function::TRUE, Function::FALSE] => return condition,
            _ if then == otherwise || !self.spend(1) => return then,
            _ => {}
        }
        if let Some(known) = self.choices.get(&parts) {
            return *known;
        }
        let decisions = parts.map(|part| (part, self.decisions[part.0 as usize].0));
        let variable = decisions.iter().fold(usize::MAX, |first, it| first.min(it.1.variable));
        let [if_false, if_true] = [false, true].map(|value| {
            let [condition, then, otherwise] = decisions.map(|(part, decision)| match value {
                _ if decision.variable != variable => part,
                true => decision.if_true,
                false => decision.if_false,
            });
            self.choose(condition, then, otherwise)
        });
        let function = self.add(Decision { variable, if_false, if_true });
        self.choices.insert(parts, function);
        function
    }

    fn add(&mut self, decision: Decision) -> Function {
        if decision.if_false == decision.if_true {
            return decision.if_true;
        }
        let height = |function: Function| self.decisions[function.0 as usize].1;
        let height = 1 + height(decision.if_false).max(height(decision.if_true));
        if height > MAX_HEIGHT {
            self.steps_left = 0;
            return Function::FALSE;
        }
        *self.functions.entry(decision).or_insert_with(|| {
            self.decisions.push((decision, height));
            Function(self.decisions.len() as u32 - 1)
        })
    }
}
