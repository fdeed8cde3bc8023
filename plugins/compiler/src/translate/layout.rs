//! Lays out the tables that compiled code makes.
//!
//! All tables from one constructor have one layout, which is inferred from what is done to them. A field that has a
//! name lies at a fixed offset. Numbered entries are as [`crate::runtime::tables`] describes.

use std::collections::HashMap;

use super::{Case, Flow, Kind, Place, Site, Translator, Value};
use crate::{
    Key, Text,
    ir::{NO, Op, Operand},
    runtime::{
        JOURNAL, MARK, NOTED, SPARE_NOTES, service,
        shape::{Format, Part, ROOT, Shape},
        tables::{CAPACITY, HEADER, ITEMS, LENGTH, MAP, ROOM, STAMP},
    },
    sort_for_loop,
};

/// The items that a list has room for from the start, if its constructor gives no count.
const USUAL_CAPACITY: usize = 8;

#[derive(Clone, Default, PartialEq)]
pub struct Layout {
    pub fields: Vec<Text>,
    /// A number may be a key out of turn, so a table may have a map.
    pub is_keyed: bool,
    /// A numbered entry may be removed, or the table's past is unknown for another reason.
    pub is_irregular: bool,
    /// A root may lead to it, so it outlives the call.
    pub is_lasting: bool,
}

impl Translator<'_> {
    /// What is made at this place in the code. `which` tells several apart.
    pub(super) fn site(&mut self, which: usize) -> Site {
        let entry = self.inferred.sites.entry((self.pass.at.path, self.pass.at.place, which));
        let mut site = entry.index() as Site;
        entry.or_default();
        while let Some(&same) = self.inferred.same_as.get(&site) {
            site = same;
        }
        site
    }

    pub(super) fn layout(&self, site: Site) -> &Layout {
        &self.inferred.sites[site as usize]
    }

    pub(super) fn revise(&mut self, site: Site, change: impl FnOnce(&mut Layout)) {
        let before = self.layout(site).clone();
        change(&mut self.inferred.sites[site as usize]);
        if *self.layout(site) != before {
            self.note_revision();
        }
    }

    pub(super) fn is_list(&self, site: Site) -> bool {
        self.inferred.types.contains_key(&Place::Item(site))
    }

    pub(super) fn item_width(&self, site: Site) -> usize {
        self.width(Place::Item(site)).max(1)
    }

    /// Of the field with this name, or else of the end of all fields.
    pub(super) fn offset(&self, site: Site, name: Option<Text>) -> usize {
        let earlier = self.layout(site).fields.iter().take_while(|&&field| Some(field) != name);
        let header = if self.is_list(site) { HEADER } else { 0 };
        header + earlier.map(|&field| self.width(Place::Field(site, field))).sum::<usize>()
    }

    /// The words of the header and the fields. A field that is constant takes none here, but the machine needs room for it.
    fn size(&self, site: Site) -> usize {
        self.offset(site, None).max(1 + self.layout(site).fields.len() / 2)
    }

    /// An empty table. `room` is what the machine would set aside for items and for other keys, if that is known.
    /// `which` tells apart those that are made at one place in the script.
    pub fn new_table(&mut self, which: usize, room: Option<[Operand; 2]>) -> Flow<Value> {
        let site = self.site(2 * which);
        self.make(site, room, &[])
    }

    /// A table with these fields, and with a frozen `metatable`. If that is exotic, to read any other key is an error.
    pub fn new_record(&mut self, which: usize, fields: &[(&str, Value)], metatable: u32) -> Flow<Value> {
        let site = self.site(2 * which);
        self.make_record(site, None, fields, metatable)
    }

    /// The same for a root of a [`Heap`](crate::Heap). Also gives its address.
    pub fn new_root(&mut self, fields: &[(&str, Value)], metatable: u32) -> Flow<(Value, Operand)> {
        self.revise(ROOT, |layout| layout.is_lasting = true);
        self.make_record(ROOT, Some([NO; 2]), fields, metatable).map(|root| (root.clone(), root.position()))
    }

    fn make_record(
        &mut self,
        site: Site,
        room: Option<[Operand; 2]>,
        fields: &[(&str, Value)],
        metatable: u32,
    ) -> Flow<Value> {
        let fields =
            fields.iter().map(|(name, value)| (self.snapshot.intern(name.as_bytes()), value.clone()));
        let fields = Vec::from_iter(fields.chain([(Text::METATABLE, Kind::Frozen(metatable).into())]));
        self.make(site, room, &fields)
    }

    /// The fields that a loop over the table may visit, in its order.
    pub(super) fn own_fields(&self, site: Site) -> Vec<Text> {
        let is_hidden =
            |name| name == Text::METATABLE || (site == ROOT && self.host.is_constant(&self.spelling(name)));
        let mut names =
            Vec::from_iter(self.layout(site).fields.iter().copied().filter(|&name| !is_hidden(name)));
        sort_for_loop(&mut names, |&name| Key::Text(self.snapshot.bytes(name)));
        names
    }

    pub fn root(&mut self, address: Operand) -> Value {
        Case::new(Kind::Table(ROOT), address).into()
    }

    pub(super) fn make(
        &mut self,
        site: Site,
        room: Option<[Operand; 2]>,
        given: &[(Text, Value)],
    ) -> Flow<Value> {
        given.iter().try_for_each(|(name, value)| self.add_field(site, *name, value))?;
        let capacity = room.and_then(|room| room[0].as_int()).filter(|&items| items > 0);
        let (capacity, fields_end) =
            (capacity.map_or(USUAL_CAPACITY, |items| items as usize), self.size(site));
        let words = fields_end + if self.is_list(site) { capacity * self.item_width(site) } else { 0 };
        self.spend(words as i64);
        let table = if self.layout(site).is_lasting {
            self.take_from_heap(words.into())
        } else {
            self.allocate(words)
        }?;
        if self.is_list(site) {
            let items = self.int(Op::Add, table, fields_end);
            let room = room.map_or(ROOM_UNKNOWN, |[items, others]| {
                let items = self.int(Op::Multiply, items, 1i64 << 32);
                self.int(Op::Add, items, others)
            });
            for (word, value) in [
                (LENGTH, NO),
                (CAPACITY, capacity.into()),
                (ITEMS, items),
                (MAP, NO),
                (ROOM, room),
                (STAMP, NO),
            ] {
                let address = self.int(Op::Add, table, word);
                self.code.store(address, value, Op::Load);
            }
        }
        for name in self.layout(site).fields.clone() {
            let value =
                given.iter().find(|field| field.0 == name).map_or_else(Value::nil, |field| field.1.clone());
            let (value, address) = (
                self.fit_to_keep(Place::Field(site, name), site, &value)?,
                self.int(Op::Add, table, self.offset(site, Some(name))),
            );
            self.write(Place::Field(site, name), address, &value, false)?;
        }
        Ok(Case::new(Kind::Table(site), table).into())
    }

    /// The copy has the same layout, and on the machine its keys lie as the original's do.
    pub(super) fn copy_table(&mut self, site: Site, table: Operand) -> Flow<Value> {
        let width = if self.is_list(site) { self.item_width(site) } else { 0 };
        let copy = self.emit(Op::Serve(service::COPY), [table, self.size(site).into(), width.into()]);
        // The machine's copy of a table that refuses unknown keys does not refuse them.
        let metatable = self.field(site, copy, Text::METATABLE)?;
        for case in metatable.cases() {
            if matches!(case.kind, Kind::Frozen(place) if self.snapshot.table(place).is_some_and(|table| table.is_exotic))
            {
                let is_it = self.is(&metatable, case.kind);
                self.when(is_it, |this| this.set_field(site, copy, Text::METATABLE, &Value::nil()))?;
            }
        }
        Ok(Case::new(Kind::Table(site), copy).into())
    }

    pub(super) fn add_field(&mut self, site: Site, name: Text, first: &Value) -> Flow<()> {
        if !self.layout(site).fields.contains(&name) {
            self.revise(site, |layout| layout.fields.push(name));
            self.admit(Place::Field(site, name), first)?;
        }
        Ok(())
    }

    /// The part of `value` that may be put at `place` in a table from `site`, whose type then covers it.
    pub(super) fn fit_to_keep(&mut self, place: Place, site: Site, value: &Value) -> Flow<Value> {
        let (is_lasting, mut kept) = (self.layout(site).is_lasting, value.clone());
        for case in value.cases() {
            let complaint = match case.kind {
                Kind::Opaque(_) => "keeps a string that it has put together",
                Kind::Table(inner) if is_lasting => {
                    self.revise(inner, |layout| layout.is_lasting = true);
                    continue;
                }
                kind if is_lasting && !kind.is_plain() => {
                    "keeps a function, or a table of the host's, beyond the call"
                }
                // It takes the machine far more memory than it takes here.
                Kind::Closure(..) => {
                    self.take_from_heap((4 + case.upvalues.len()).into())?;
                    continue;
                }
                _ => continue,
            };
            self.unsupported(complaint);
            kept = self.without(&kept, case.kind)?;
        }
        let known = self.admit(place, &kept)?;
        // With one layout for all the tables that a lasting place may hold, each use of it is written only once.
        let mut sites = known.cases().iter().filter_map(|case| match case.kind {
            Kind::Table(inner) if is_lasting && inner != ROOT => Some(inner),
            _ => None,
        });
        let first = sites.next();
        let pairs: Vec<_> = sites.filter_map(|other| Some((other, first?))).collect();
        self.pass.same_as.extend(pairs);
        Ok(kept)
    }

    /// Lets a bail undo the store that follows. A word that is newer than the call needs no note.
    pub(super) fn note_old(&mut self, address: Operand) -> Flow<()> {
        let [note, old, mark] =
            [NOTED.into(), address, MARK.into()].map(|address| self.emit(Op::Load, [address]));
        let second = self.int(Op::Add, note, 1usize);
        self.emit(Op::Note, [note, address]);
        self.emit(Op::Note, [second, old]);
        let is_old = self.int(Op::Less, address, mark);
        let words = self.int(Op::Add, is_old, is_old);
        let next = self.int(Op::Add, note, words);
        self.code.store_with(Op::Note, NOTED.into(), next, Op::Load);
        let has_room = self.int(Op::Less, next, JOURNAL.end - SPARE_NOTES);
        if self.pass.at.repeats { self.guard(has_room) } else { Ok(()) }
    }

    /// Of the lasting tables. Also whether a machine can be given tables that are just as if it had made them.
    pub(crate) fn shapes(&self) -> (HashMap<Site, Shape>, bool) {
        let format = |place| {
            let (known, mut offsets) = (self.type_of(place).ok()?, 0u32..);
            let located = known.build(|_| Operand::Variable(offsets.next().unwrap_or(0)));
            let part = |operand| match operand {
                Operand::Int(int) => Part::Fixed(int),
                Operand::Float(bits) => Part::Fixed(bits as i64),
                Operand::Variable(offset) => Part::At(offset as usize),
                Operand::Varying => unreachable!("each part has been given its offset"),
            };
            Some(Format {
                tag: part(located.tag()),
                kinds: located.cases().iter().map(|case| (case.kind, part(case.word()))).collect(),
            })
        };
        let lasting = (0..).zip(self.inferred.sites.values()).filter(|(_, layout)| layout.is_lasting);
        let shape = |(site, layout): (Site, &Layout)| {
            let field =
                |&name| Some((name, self.offset(site, Some(name)), format(Place::Field(site, name))?));
            let items = format(Place::Item(site)).map(|format| (self.item_width(site), format));
            (
                site,
                Shape {
                    words: self.size(site),
                    fields: layout.fields.iter().filter_map(field).collect(),
                    items,
                },
            )
        };
        let is_exact = |(site, layout): (Site, &Layout)| {
            !layout.is_irregular && (site == ROOT || layout.fields.is_empty())
        };
        (lasting.clone().map(shape).collect(), lasting.clone().all(is_exact))
    }
}

pub const ROOM_UNKNOWN: Operand = Operand::Int(-1);
