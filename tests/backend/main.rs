//! The store, the bucket operations, the REST API and the command line, with real parts.

#![cfg(test)]

mod access;
mod audit;
mod check;
mod cli;
mod convention;
mod databases;
mod encodings;
mod faults;
mod fix;
mod history;
mod inference;
mod project;
mod publishing;
mod relations;
mod rest;
mod rollout;
mod search;
mod serving;
mod staged;
mod stores;
mod support;
mod survival;
mod transfer;
mod watching;
