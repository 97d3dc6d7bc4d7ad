//! One step of an extension up through the instruction that feeds it.

use super::Promoter;
use crate::ir::{Builder, Const, Flags, Inst, MetaKind, Opcode, Operation, Type, Use, Value};
use crate::semantics;

/// How many uses an instruction may have to be widened. Each is an edit, on every trial.
const MAX_USES: usize = 256;

pub(super) struct Step {
    /// What has taken the extension's place.
    pub(super) result: Value,
    /// The extensions that have been made.
    pub(super) extensions: Vec<Inst>,
    /// How many instructions they add.
    pub(super) cost: u32,
}

impl Promoter<'_> {
    /// `None`, with nothing changed, if the extension cannot pass its source.
    pub(super) fn promote(&mut self, extension: Inst) -> Option<Step> {
        let inner = self.source(extension).as_inst().filter(|&it| self.is_scalar(it))?;
        let kind = self.func.opcode(extension);
        match self.func.opcode(inner) {
            _ if self.func.use_count(inner).max(self.func.use_count(extension)) > MAX_USES => None,
            Opcode::ZExt => Some(self.merge(extension, inner, Opcode::ZExt)),
            Opcode::SExt if kind == Opcode::SExt => Some(self.merge(extension, inner, kind)),
            Opcode::Trunc if self.drops_only_extended_bits(inner, extension) => {
                Some(self.merge(extension, inner, kind))
            }
            _ if !self.func.has_one_use(inner) && !self.truncates_freely(extension) => None,
            _ if self.commutes_with(inner, kind) => Some(self.widen(extension, inner, true)),
            Opcode::Shl if self.is_masked_back(inner, extension) => {
                Some(self.widen(extension, inner, false))
            }
            _ => None,
        }
    }

    /// Whether extending the operands of `inner` gives what extending its result does.
    fn commutes_with(&self, inner: Inst, kind: Opcode) -> bool {
        let no_wrap = if kind == Opcode::SExt { Flags::NSW } else { Flags::NUW };
        match self.func.opcode(inner) {
            Opcode::Add | Opcode::Sub | Opcode::Mul | Opcode::Shl => {
                self.func.flags(inner).contains(no_wrap)
            }
            Opcode::And | Opcode::Or => true,
            // A `not` is better left to be folded into its user.
            Opcode::Xor => {
                self.module.as_int(self.func.operand(inner, 1)).is_some_and(|it| !it.is_all_ones())
            }
            Opcode::LShr => kind == Opcode::ZExt,
            _ => false,
        }
    }

    /// Whether the bits that a wider `shift` would keep are cleared by the only user anyway.
    fn is_masked_back(&self, shift: Inst, extension: Inst) -> bool {
        let func = &*self.func;
        let user = func.users(extension).next().filter(|&it| func.opcode(it) == Opcode::And);
        let mask = user.and_then(|and| self.module.as_int(func.operand(and, 1)));
        func.has_one_use(shift)
            && func.has_one_use(extension)
            && mask.is_some_and(|mask| mask.active_bits() <= self.width(shift))
    }

    fn drops_only_extended_bits(&self, truncation: Inst, extension: Inst) -> bool {
        let kind = self.func.opcode(extension);
        let Some(wide) = self.source(truncation).as_inst() else { return false };
        let origin = match self.func.opcode(wide) {
            opcode @ (Opcode::ZExt | Opcode::SExt) => Some((opcode, self.width(self.source(wide)))),
            _ => self.journal.origin(wide),
        };
        self.width(wide) <= self.width(extension)
            && origin.is_some_and(|(how, from)| how == kind && from <= self.width(truncation))
    }

    fn cast_before(&mut self, next: Inst, opcode: Opcode, value: Value, ty: Type) -> Inst {
        let cast = Builder::before(self.module, self.func, next)
            .insert(Operation::new(opcode, ty), &[value]);
        // No line of the source asked for it.
        self.func.attachments_mut(cast).set(MetaKind::DBG, None);
        self.journal.created(cast);
        cast
    }

    /// Makes one extension of two casts.
    fn merge(&mut self, extension: Inst, inner: Inst, kind: Opcode) -> Step {
        let (source, ty) = (self.source(inner), self.func.ty(extension));
        let replaces_a_costly_one = self.func.opcode(inner) == Opcode::ZExt && self.cost(inner) > 0;
        let merged =
            (self.func.ty(source) != ty).then(|| self.cast_before(extension, kind, source, ty));
        let result = merged.map_or(source, Value::from);
        self.journal.retire(self.func, extension, Some(result));
        if self.func.is_unused(inner) {
            self.journal.retire(self.func, inner, None);
        }
        let cost = merged.filter(|_| !replaces_a_costly_one).map_or(0, |it| self.cost(it));
        Step { result, extensions: merged.into_iter().collect(), cost }
    }

    /// Computes `inner` in the wide type. It is `exact` if that equals the extension in every bit.
    fn widen(&mut self, extension: Inst, inner: Inst, exact: bool) -> Step {
        let (kind, ty) = (self.func.opcode(extension), self.func.ty(extension));
        let others: Vec<Use> = self.func.uses(inner).filter(|it| it.user != extension).collect();
        if let Some(next) = self.func.next_inst(inner).filter(|_| !others.is_empty()) {
            let narrowed = self.cast_before(next, Opcode::Trunc, inner.into(), self.func.ty(inner));
            others
                .into_iter()
                .for_each(|used| self.journal.set_operand(self.func, used, narrowed.into()));
        }
        let earlier = self.journal.origin(inner).filter(|origin| origin.0 == kind);
        let origin = exact.then(|| earlier.unwrap_or((kind, self.width(inner))));
        let flags = if exact { self.func.flags(inner) } else { Flags::NONE };
        let widened = Operation::new(self.func.opcode(inner), ty).with_flags(flags);
        self.journal.promote(self.func, inner, widened, origin);
        self.journal.retire(self.func, extension, Some(inner.into()));

        let mut extensions = Vec::new();
        for index in 0..2 {
            let operand = self.func.operand(inner, index);
            let constant = operand.as_const().and_then(|it| self.extended_constant(it, kind, ty));
            let extended = constant.map(Value::from).unwrap_or_else(|| {
                extensions.push(self.cast_before(inner, kind, operand, ty));
                extensions[extensions.len() - 1].into()
            });
            self.journal.set_operand(self.func, Use { user: inner, index }, extended);
        }
        Step {
            result: inner.into(),
            cost: extensions.iter().map(|&it| self.cost(it)).sum(),
            extensions,
        }
    }

    fn extended_constant(&self, constant: Const, kind: Opcode, ty: Type) -> Option<Const> {
        let module = &*self.module;
        match module.as_expr(constant) {
            // Only LLVM 14's IR has extensions that are constant expressions.
            Some(expr) if expr.op.opcode == Opcode::ZExt || expr.op.opcode == kind => {
                Some(module.const_expr(Operation::new(expr.op.opcode, ty), &expr.operands))
            }
            Some(_) => None,
            None if module.is_undef_or_poison(constant) => Some(module.const_zero(ty)),
            None => {
                let wide = semantics::int_cast(
                    kind,
                    Flags::NONE,
                    module.as_int(constant)?,
                    module.int_width(ty)?,
                );
                Some(module.const_scalar(wide.ok()?))
            }
        }
    }
}
