//! The numbered entries of the tables that compiled code makes. What concerns only a table's list is written inline.

use super::{
    Case, Flow, Kind, Place, Site, Stop, Translator, Value,
    layout::{Layout, ROOM_UNKNOWN},
    loops::position,
};
use crate::{
    Constant,
    bytecode::Arithmetic,
    ir::{NO, Op, Operand, YES},
    runtime::{
        service,
        tables::{CAPACITY, ITEMS, LENGTH, MAP, ROOM, STAMP},
    },
};

impl Translator<'_> {
    pub(super) fn header(&mut self, table: Operand, word: usize) -> Operand {
        let address = self.int(Op::Add, table, word);
        self.emit(Op::Load, [address])
    }

    fn set_header(&mut self, site: Site, table: Operand, word: usize, value: Operand) -> Flow<()> {
        let address = self.int(Op::Add, table, word);
        if self.layout(site).is_lasting {
            self.note_old(address)?;
        }
        self.code.store(address, value, Op::Load);
        Ok(())
    }

    /// Drops the last item, of a list that has one.
    pub(super) fn pop(&mut self, table: &Value) -> Flow<()> {
        let pop = |this: &mut Self, table: &Case| {
            let (Kind::Table(site), table) = (table.kind, table.word()) else { return Err(Stop) };
            let (is_plain, length) = (this.has_no_map(site, table), this.header(table, LENGTH));
            let shorter = this.int(Op::Subtract, length, YES);
            this.guard(is_plain)?;
            this.set_header(site, table, ROOM, ROOM_UNKNOWN)?;
            this.set_header(site, table, LENGTH, shorter)
        };
        self.for_case(table, pop)
    }

    /// The items of a constructor, from `index` on. They are `open` if they end in a call.
    pub(super) fn set_items(&mut self, table: &Value, index: u32, items: &[Value], open: bool) -> Flow<()> {
        let Some(&Case { kind: Kind::Table(site), .. }) = table.only() else { return Err(Stop) };
        if open && self.is_list(site) {
            self.set_header(site, table.position(), ROOM, ROOM_UNKNOWN)?;
        }
        (index..).zip(items).try_for_each(|(key, item)| {
            let item = self.or_nil(item);
            match self.layout(site).is_keyed || item.case(Kind::Nil).is_some() {
                true => self.assign(table, &Constant::number(key.into()).into(), &item),
                false => self.append(table, &item),
            }
        })
    }

    pub(super) fn has_no_map(&mut self, site: Site, table: Operand) -> Operand {
        let map = if self.layout(site).is_keyed { self.header(table, MAP) } else { NO };
        self.int(Op::Equal, map, NO)
    }

    pub(super) fn serve(&mut self, service: u32, site: Site, table: Operand, argument: Operand) -> Operand {
        self.emit(Op::Serve(service), [table, argument, self.item_width(site).into()])
    }

    /// `plain` where `condition` holds, and otherwise the answer of a service.
    pub(super) fn inline_or_serve(
        &mut self,
        condition: Operand,
        mut plain: impl FnMut(&mut Self) -> Flow<Operand>,
        mut serve: impl FnMut(&mut Self) -> Operand,
    ) -> Flow<Operand> {
        let word =
            |this: &mut Self, holds| Ok(vec![position(if holds { plain(this)? } else { serve(this) })]);
        Ok(self.either(condition, word)?[0].position())
    }

    pub(super) fn table_length(&mut self, site: Site, table: Operand) -> Flow<Operand> {
        // Where there is a gap, the machine's answer depends on the table's past, which a handover could not give it.
        if self.layout(site).is_lasting && self.layout(site).is_irregular {
            return Err(
                self.unsupported("takes the length of a lasting table in which it sets entries to nil")
            );
        }
        if !self.is_list(site) {
            return Ok(NO);
        }
        let is_plain = self.has_no_map(site, table);
        self.inline_or_serve(
            is_plain,
            |this| Ok(this.header(table, LENGTH)),
            |this| this.serve(service::LENGTH, site, table, NO),
        )
    }

    pub(super) fn item_address(&mut self, site: Site, table: Operand, index: Operand) -> Operand {
        let (items, offset) =
            (self.header(table, ITEMS), self.int(Op::Multiply, index, self.item_width(site)));
        self.int(Op::Add, items, offset)
    }

    pub(super) fn item(&mut self, site: Site, table: Operand, key: Operand) -> Flow<Value> {
        if !self.is_list(site) {
            return Ok(Value::nil());
        }
        let (index, length) = (self.index_of(key), self.header(table, LENGTH));
        let (mut is_there, mut address) =
            (self.int(Op::Below, index, length), self.item_address(site, table, index));
        if self.layout(site).is_keyed {
            let find = |this: &mut Self| {
                let bits = this.emit(Op::ToBits, [key]);
                this.serve(service::FIND, site, table, bits)
            };
            let (listed, has_no_map) =
                (self.emit(Op::Select, [is_there, address, NO]), self.has_no_map(site, table));
            let is_settled = self.int(Op::Or, is_there, has_no_map);
            address = self.inline_or_serve(is_settled, |_| Ok(listed), find)?;
            is_there = self.int(Op::Less, NO, address);
        }
        // Any address is safe to read, so the read need not wait for the test.
        let item = self.read(Place::Item(site), address)?;
        Ok(self.select(is_there, &item, &Value::nil()))
    }

    pub(super) fn set_item(&mut self, site: Site, table: Operand, key: Operand, value: &Value) -> Flow<()> {
        self.spend(1);
        // An item that is copied from a list might be nil, but hardly ever is.
        let Layout { is_lasting, is_irregular, .. } = *self.layout(site);
        let may_remove = !value.may_be(|kind| kind != Kind::Nil);
        let value = &if may_remove || is_irregular || !is_lasting {
            value.clone()
        } else {
            self.without(value, Kind::Nil)?
        };
        let is_nil = self.is(value, Kind::Nil);
        let value = value.narrowed(|kind| kind != Kind::Nil);
        let set = |this: &mut Self, is_nil| {
            let bits = this.emit(Op::ToBits, [key]);
            if is_nil {
                this.revise(site, |layout| {
                    (layout.is_irregular, layout.is_keyed) = (is_irregular || may_remove, true)
                });
                if this.is_list(site) {
                    this.serve(service::REMOVE, site, table, bits);
                }
                let is_number = this.emit(Op::FloatEqual, [key, key]);
                return this.guard(is_number);
            }
            let value = this.fit_to_keep(Place::Item(site), site, &value)?;
            this.revise(site, |layout| layout.is_keyed = true);
            let (index, length) = (this.index_of(key), this.header(table, LENGTH));
            let is_there = this.int(Op::Below, index, length);
            let address = this.either(is_there, |this, is_there| {
                Ok(vec![position(if is_there {
                    this.item_address(site, table, index)
                } else {
                    this.add_key(site, table, key)?
                })])
            })?;
            this.write(Place::Item(site), address[0].position(), &value, this.layout(site).is_lasting)
        };
        self.either(is_nil, |this, is_nil| set(this, is_nil).map(|()| Vec::new())).map(drop)
    }

    /// The address for the value of a key that is not in the list.
    fn add_key(&mut self, site: Site, table: Operand, key: Operand) -> Flow<Operand> {
        let (index, length, capacity) =
            (self.index_of(key), self.header(table, LENGTH), self.header(table, CAPACITY));
        let conditions = [
            self.int(Op::Equal, index, length),
            self.int(Op::Below, length, capacity),
            self.has_no_map(site, table),
        ];
        let fits = conditions.into_iter().fold(YES, |all, next| self.int(Op::And, all, next));
        let append = |this: &mut Self| {
            let (address, longer) = (this.item_address(site, table, length), this.int(Op::Add, length, YES));
            this.set_header(site, table, LENGTH, longer)?;
            if this.layout(site).is_irregular {
                let stamp = this.header(table, STAMP);
                let next = this.int(Op::Add, stamp, YES);
                this.set_header(site, table, STAMP, next)?;
            }
            Ok(address)
        };
        self.inline_or_serve(fits, append, |this| {
            let bits = this.emit(Op::ToBits, [key]);
            this.serve(service::PLACE, site, table, bits)
        })
    }

    /// `table.insert`, without a place.
    pub fn append(&mut self, table: &Value, value: &Value) -> Flow<()> {
        let append = |this: &mut Self, table: &Case| {
            let whole = &table.clone().into();
            let length = this.length(whole)?;
            let key = this.arithmetic(Arithmetic::Add, &length, &Constant::number(1.0).into())?;
            let Kind::Table(site) = table.kind else { return this.assign(whole, &key, value) };
            let (value, key) = (this.without(value, Kind::Nil)?, this.float(&key)?);
            this.spend(1);
            let value = this.fit_to_keep(Place::Item(site), site, &value)?;
            let address = this.add_key(site, table.word(), key)?;
            this.write(Place::Item(site), address, &value, this.layout(site).is_lasting)
        };
        self.for_case(table, append)
    }
}
