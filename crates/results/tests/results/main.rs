mod compare;
mod expectations;
mod folders;
mod resume;
mod settings;
mod shards;
mod statistics;
mod support;
