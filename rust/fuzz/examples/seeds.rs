//! Writes each target's seeds into its own folder, under the folder given.

fn main() -> std::io::Result<()> {
    let root = std::path::PathBuf::from(std::env::args_os().nth(1).expect("a folder is given"));
    for (name, _, seeds) in ngramx_fuzz::targets() {
        std::fs::create_dir_all(root.join(name))?;
        for (number, seed) in seeds.iter().enumerate() {
            std::fs::write(root.join(name).join(format!("seed-{number}")), seed)?;
        }
    }
    Ok(())
}
