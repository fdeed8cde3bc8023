//! Loops over the tables that compiled code makes, in the [order](crate::sort_for_loop) that the machine follows.
//!
//! A loop first tries the positions of the numbered entries, and then one for each field. What it must remember from its
//! start is one word, its *plan*: the address of a list of the numbered keys, or 0 for a plain list, and above that a
//! bit for each field that was there. Where a key is added during a loop, the machine may or may not visit it, so
//! compiled code bails out. Only appending to a plain list is certain.

use super::{
    Flow, Kind, Place, Site, Translator, Value,
    loops::{Visit, position},
};
use crate::{
    Text,
    ir::{NO, Op, Operand, YES},
    runtime::{
        WORDS, service,
        tables::{ANY_ORDER, COUNT, IN_ORDER, KEYS, LEADING, LENGTH, LIST_HEADER, MAP, STAMP, STAMP_THEN},
    },
};

const MOST_FIELDS: usize = 32;

impl Translator<'_> {
    fn visited_fields(&self, site: Site, visit: Visit) -> Vec<Text> {
        if visit == Visit::InOrder { self.own_fields(site) } else { Vec::new() }
    }

    /// The bits of a plan for those of these fields that are not nil.
    fn present(&mut self, site: Site, table: Operand, fields: &[Text]) -> Flow<Operand> {
        if fields.len() > MOST_FIELDS {
            return Err(self.unsupported("goes through a table that has very many fields"));
        }
        fields.iter().enumerate().try_fold(NO, |bits, (place, &name)| {
            let is_there = self.field(site, table, name).map(|value| self.is_not(&value, Kind::Nil))?;
            let bit = self.int(Op::Multiply, is_there, WORDS << place);
            Ok(self.int(Op::Or, bits, bit))
        })
    }

    pub(super) fn plan_visit(&mut self, site: Site, table: Operand, visit: Visit) -> Flow<Operand> {
        let fields = self.visited_fields(site, visit);
        let present = self.present(site, table, &fields)?;
        self.spend(2 * fields.len() as i64);
        if !self.is_list(site) {
            return Ok(present);
        }
        // The machine looks at every key before it loops.
        let length = self.header(table, LENGTH);
        let steps = self.int(Op::Add, length, length);
        self.charge(steps)?;
        let request = match visit {
            Visit::InOrder => IN_ORDER,
            Visit::Leading => LEADING,
            Visit::Numbered => ANY_ORDER,
        };
        // The loop itself may make a gap in an irregular table.
        let may_be_plain = !self.layout(site).is_irregular || visit == Visit::Leading;
        let is_plain = if may_be_plain { self.has_no_map(site, table) } else { NO };
        let has_no_fields = self.int(Op::Equal, present, NO);
        let is_plain = self.int(Op::And, is_plain, has_no_fields);
        let keys = self.inline_or_serve(
            is_plain,
            |_| Ok(NO),
            |this| this.serve(service::KEYS, site, table, request.into()),
        )?;
        Ok(self.int(Op::Or, keys, present))
    }

    /// How many positions the numbered entries take.
    fn numbered_span(&mut self, site: Site, table: Operand, plan: Operand) -> Flow<Operand> {
        if !self.is_list(site) {
            return Ok(NO);
        }
        let keys = self.int(Op::And, plan, WORDS - 1);
        let is_plain = self.int(Op::Equal, keys, NO);
        let span = |this: &mut Self, is_plain| {
            let (is_unchanged, span) = if is_plain {
                (this.has_no_map(site, table), this.header(table, LENGTH))
            } else {
                let [now, then] = [this.header(table, STAMP), this.header(keys, STAMP_THEN)];
                (this.int(Op::Equal, now, then), this.header(keys, COUNT))
            };
            this.guard(is_unchanged).map(|()| vec![position(span)])
        };
        Ok(self.either(is_plain, span)?[0].position())
    }

    /// How many positions a loop has. It is asked before each turn.
    pub(super) fn table_span(
        &mut self,
        site: Site,
        table: Operand,
        plan: Operand,
        visit: Visit,
    ) -> Flow<Operand> {
        let fields = self.visited_fields(site, visit);
        let present = self.present(site, table, &fields)?;
        let known = self.int(Op::And, present, plan);
        let has_no_new_field = self.int(Op::Equal, known, present);
        self.guard(has_no_new_field)?;
        self.numbered_span(site, table, plan).map(|numbered| self.int(Op::Add, numbered, fields.len()))
    }

    /// Whether there is an entry at this position, and its key and value.
    pub(super) fn table_entry(
        &mut self,
        site: Site,
        table: Operand,
        plan: Operand,
        at: Operand,
        visit: Visit,
    ) -> Flow<(Operand, [Value; 2])> {
        let fields = self.visited_fields(site, visit);
        let numbered = if fields.is_empty() { None } else { Some(self.numbered_span(site, table, plan)?) };
        let (is_numbered, mut edges) =
            (numbered.map_or(YES, |span| self.int(Op::Below, at, span)), Vec::new());
        let [item, mut others] = self.code.branch(is_numbered);
        self.arm(item, &mut edges, |this| this.numbered_entry(site, table, plan, at));
        for (place, &name) in fields.iter().enumerate() {
            let Some(block) = others else { break };
            self.code.block = block;
            let own = self.int(Op::Add, numbered.unwrap_or(NO), place);
            let is_it = if place + 1 == fields.len() { YES } else { self.int(Op::Equal, at, own) };
            let it;
            [it, others] = self.code.branch(is_it);
            self.arm(it, &mut edges, |this| {
                Ok(vec![Kind::Text(name).into(), this.field(site, table, name)?])
            });
        }
        let mut entry = self.merge(edges)?;
        let is_there = self.is_not(&entry[1], Kind::Nil);
        Ok((is_there, [entry.remove(0), entry[0].narrowed(|kind| kind != Kind::Nil)]))
    }

    /// Its key, and its value or nil.
    fn numbered_entry(&mut self, site: Site, table: Operand, plan: Operand, at: Operand) -> Flow<Vec<Value>> {
        self.guard(self.is_list(site).into())?;
        let keys = self.int(Op::And, plan, WORDS - 1);
        let is_plain = self.int(Op::Equal, keys, NO);
        self.either(is_plain, |this, is_plain| {
            if is_plain {
                let address = this.item_address(site, table, at);
                return Ok(vec![this.key_of(at), this.read(Place::Item(site), address)?]);
            }
            let address = this.int(Op::Add, keys, at);
            let bits = this.header(address, LIST_HEADER);
            let key = this.emit(Op::FromBits, [bits]);
            Ok(vec![Value::number(key), this.item(site, table, key)?])
        })
    }

    /// Whether the table has any key.
    pub(super) fn has_keys(&mut self, site: Site, table: Operand) -> Flow<Operand> {
        let mut keys = self.present(site, table, &self.own_fields(site))?;
        if self.is_list(site) {
            let (has_no_map, map) = (self.has_no_map(site, table), self.header(table, MAP));
            let (listed, mapped) = (self.header(table, LENGTH), self.header(map, KEYS));
            let mapped = self.emit(Op::Select, [has_no_map, NO, mapped]);
            keys = [listed, mapped].into_iter().fold(keys, |keys, more| self.int(Op::Or, keys, more));
        }
        Ok(self.int(Op::Below, NO, keys))
    }
}
