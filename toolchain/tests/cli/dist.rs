//! The archive that works with no Rust.

use libtest_mimic::Trial;

use crate::container::has_image;
use crate::support::{ARMV7, Run, Sandbox, has_target};

const IMAGE: &str = "localhost/chuchu-bare:1";

pub fn trials() -> Vec<Trial> {
    crate::trials![has_target(ARMV7) && has_image(IMAGE) => the_archive_is_reproducible_and_needs_nothing_else]
}

fn the_archive_is_reproducible_and_needs_nothing_else() {
    let sandbox = Sandbox::with("shared/a.chuchu", "show 6.25 * 2\n");
    sandbox.toolchain(&format!("dist --target {ARMV7} -o shared")).run().succeeds();
    let mut again = sandbox.toolchain(&format!("dist --target {ARMV7}"));
    again.env("CHUCHU_CACHE_DIR", sandbox.path("cache")).env("TZ", "Asia/Kathmandu").run().succeeds();
    let checksum = &sandbox.list("dist")[1];
    assert_eq!(sandbox.text(format!("dist/{checksum}")), sandbox.text(format!("shared/{checksum}")));

    let script = format!(
        "for tool in rustc cargo cc ld arm-linux-gnueabihf-gcc; do ! command -v $tool || exit 1; done
        cd /shared; sha256sum --check --quiet *.sha256
        mkdir '/opt/any where'; tar -xf *.tar.gz -C '/opt/any where' --strip-components=1
        (cd /opt/any*; sha256sum --check --quiet SHA256SUMS; ls licenses/chuchu/LICENSE-MIT licenses/rust-and-llvm/licenses/LLVM*)
        ln -s /opt/any*/bin/* /usr/bin/
        cheeku --version; chuchu-toolchain build a.chuchu --target {ARMV7}"
    );
    let mut podman = sandbox.command("podman", "run --rm --network=none --pull=never --volume");
    podman
        .arg(format!("{}:/shared", sandbox.path("shared").display()))
        .args([IMAGE, "sh", "-ec", &script])
        .run()
        .succeeds();
    sandbox.command("qemu-arm-static", "shared/a").run().prints("12.5\n");
    sandbox.toolchain(&format!("build shared/a.chuchu --target {ARMV7}")).run().succeeds();
    assert!(sandbox.read("a") == sandbox.read("shared/a"), "the archive's compiler writes other bytes");
}
