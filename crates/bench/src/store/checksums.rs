//! The list of a folder's files, which shows whose they are and whether they are whole.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, BufReader, Write};
use std::path::Path;

use mdp_core::formats::WriteContents;
use serde::{Deserialize, Serialize};

use super::manifest::{Manifest, Shard, Stage};
use crate::error::At;
use crate::{Error, Result};

/// A length and a CRC-32. It detects accidents, and is no defence against forgery.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Checksum(pub String);

impl Checksum {
    /// The checksum of all that `write` passes on to `out`.
    pub fn of(out: impl Write, write: impl WriteContents) -> io::Result<Self> {
        let mut out = Checksummed { out, length: 0, crc: crc32fast::Hasher::new() };
        write(&mut out)?;
        Ok(Self(format!("{}-{:08x}", out.length, out.crc.finalize())))
    }

    pub fn of_file(path: &Path) -> io::Result<Self> {
        let mut file = BufReader::with_capacity(1 << 16, File::open(path)?);
        Self::of(io::sink(), |out| io::copy(&mut file, out).map(drop))
    }
}

/// A writer that keeps the checksum of what passes through it.
struct Checksummed<W> {
    out: W,
    length: usize,
    crc: crc32fast::Hasher,
}

impl<W: Write> Write for Checksummed<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let written = self.out.write(bytes)?;
        self.crc.update(&bytes[..written]);
        self.length += written;
        Ok(written)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}

/// What a folder is for. Only a command with the same purpose may write there.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Purpose {
    pub experiment: String,
    pub stage: Stage,
    pub shard: Option<Shard>,
    pub published: bool,
}

impl Purpose {
    pub fn of(manifest: &Manifest) -> Self {
        let Manifest { stage, shard, published, .. } = *manifest;
        Self { experiment: manifest.id.clone(), stage, shard, published }
    }
}

/// Every file that tabrl has saved in a folder.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Checksums {
    /// Only the files of an experiment have one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub purpose: Option<Purpose>,
    pub files: BTreeMap<String, Checksum>,
}

/// The list as it is saved, with a checksum of its own.
#[derive(Serialize, Deserialize)]
struct Sealed {
    #[serde(flatten)]
    list: Checksums,
    checksum: Checksum,
}

impl Checksums {
    pub fn new(manifest: &Manifest) -> Self {
        Self { purpose: Some(Purpose::of(manifest)), files: BTreeMap::new() }
    }

    pub fn read(path: &Path) -> Result<Self> {
        let bytes = fs::read(path).map_err(|cause| unreadable(path, cause))?;
        match serde_json::from_slice(&bytes) {
            Ok(Sealed { list, checksum }) if list.checksum() == checksum => Ok(list),
            _ => Err(damaged(path)),
        }
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        let sealed = Sealed { list: self.clone(), checksum: self.checksum() };
        let text = serde_json::to_string_pretty(&sealed).expect("the list is plain data");
        (text + "\n").into_bytes()
    }

    fn checksum(&self) -> Checksum {
        Checksum::of(io::sink(), |out| Ok(serde_json::to_writer(out, self)?))
            .expect("the list is plain data")
    }

    /// Lists every file in and below `folder`, with `prefix` before its name.
    pub fn add_all(&mut self, folder: &Path, prefix: &str) -> Result<()> {
        for name in names_in(folder)? {
            let path = folder.join(&name);
            if path.is_dir() {
                self.add_all(&path, &format!("{prefix}{name}/"))?;
            } else {
                self.files.insert(format!("{prefix}{name}"), Checksum::of_file(&path).at(&path)?);
            }
        }
        Ok(())
    }

    /// Checks that the file `name` in `folder` is as it was saved.
    pub fn verify(&self, folder: &Path, name: &str) -> Result<()> {
        let path = folder.join(name);
        let found = Checksum::of_file(&path).map_err(|cause| unreadable(&path, cause))?;
        if self.files.get(name) == Some(&found) { Ok(()) } else { Err(damaged(&path)) }
    }
}

/// The names of everything in `folder`, in order.
pub fn names_in(folder: &Path) -> Result<Vec<String>> {
    let name = |entry: io::Result<fs::DirEntry>| Ok(entry?.file_name().to_string_lossy().into());
    let names = fs::read_dir(folder).and_then(|entries| entries.map(name).collect());
    let mut names: Vec<String> = names.at(folder)?;
    names.sort();
    Ok(names)
}

pub fn damaged(path: &Path) -> Error {
    let remedy = "restore it, or delete it and run the command that saved it again";
    Error::saved(path, format!("this file is damaged, or was changed after it was saved; {remedy}"))
}

pub fn unreadable(path: &Path, cause: io::Error) -> Error {
    let missing = "this file is missing; restore it, or run the command that saved it again";
    match cause.kind() {
        io::ErrorKind::NotFound => Error::saved(path, missing),
        _ => Error::Io { path: path.to_owned(), cause },
    }
}
