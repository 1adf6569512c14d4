/* Replays fights in ODE's QuickStep, and prints the seconds spent stepping and the number of
 * spheres that ended above the floor, as a check that the simulation held.
 *
 * Standard input is doubles: the step, gravity, friction, top speed, steps a tick and the number
 * of fights; then for each fight its spheres and ticks, a row of COLUMNS for each sphere, and a
 * command for each tick and sphere. */
#include <ode/ode.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { PARENT, RADIUS, MASS, TORQUE, POSITION, ORIENTATION = 7, COLUMNS = 11, MOST = 64 };

static dWorldID world;
static dJointGroupID contacts;
static double friction;

static double *take(size_t count) {
    double *values = malloc(count * sizeof *values);
    if (!values || fread(values, sizeof *values, count, stdin) != count) exit(1);
    return values;
}

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec + time.tv_nsec * 1e-9;
}

static void touch(void *unused, dGeomID first, dGeomID second) {
    dBodyID a = dGeomGetBody(first), b = dGeomGetBody(second);
    if (a && b && (dBodyGetData(a) == b || dBodyGetData(b) == a)) return; /* parent and child */
    dContact contact = {.surface = {.mode = dContactApprox1, .mu = friction}};
    if (dCollide(first, second, 1, &contact.geom, sizeof contact))
        dJointAttach(dJointCreateContact(world, contacts, &contact), a, b);
}

static void add_sphere(dSpaceID space, const double *row, dBodyID *bodies, dJointID *joints, int i) {
    dMass mass;
    const double *at = row + POSITION, *q = row + ORIENTATION;
    dMassSetSphereTotal(&mass, row[MASS], row[RADIUS]);
    bodies[i] = dBodyCreate(world);
    dBodySetMass(bodies[i], &mass);
    dBodySetGyroscopicMode(bodies[i], 0); /* a sphere has no gyroscopic torque */
    dBodySetPosition(bodies[i], at[0], at[1], at[2]);
    dBodySetQuaternion(bodies[i], (dQuaternion){q[0], q[1], q[2], q[3]});
    dGeomSetBody(dCreateSphere(space, row[RADIUS]), bodies[i]);
    joints[i] = NULL;
    if (row[PARENT] < 0) return;
    dVector3 axle, anchor;
    dBodyVectorToWorld(bodies[i], 0, 0, 1, axle);
    dBodyGetRelPointPos(bodies[i], 0, 0, -row[RADIUS], anchor);
    dBodySetData(bodies[i], bodies[(int)row[PARENT]]);
    joints[i] = dJointCreateHinge(world, NULL);
    dJointAttach(joints[i], bodies[i], bodies[(int)row[PARENT]]);
    dJointSetHingeAnchor(joints[i], anchor[0], anchor[1], anchor[2]);
    dJointSetHingeAxis(joints[i], axle[0], axle[1], axle[2]);
    dJointSetHingeParam(joints[i], dParamFMax, row[TORQUE]);
}

int main(void) {
    double *head = take(6), seconds = 0;
    int standing = 0;
    friction = head[2];
    dInitODE();
    contacts = dJointGroupCreate(0);
    for (int fight = 0; fight < head[5]; fight++) {
        double *shape = take(2);
        int spheres = shape[0], ticks = shape[1];
        double *rows = take(spheres * COLUMNS), *commands = take((size_t)ticks * spheres);
        dBodyID bodies[MOST];
        dJointID joints[MOST];
        dSpaceID space = dSimpleSpaceCreate(NULL);
        world = dWorldCreate();
        dWorldSetGravity(world, 0, 0, -head[1]);
        dCreatePlane(space, 0, 0, 1, 0);
        for (int i = 0; i < spheres; i++) add_sphere(space, rows + i * COLUMNS, bodies, joints, i);
        double started = now();
        for (int tick = 0; tick < ticks; tick++) {
            for (int i = 0; i < spheres; i++)
                if (joints[i])
                    dJointSetHingeParam(joints[i], dParamVel, head[3] * commands[tick * spheres + i]);
            for (int step = 0; step < head[4]; step++) {
                dSpaceCollide(space, NULL, touch);
                dWorldQuickStep(world, head[0]);
                dJointGroupEmpty(contacts);
            }
        }
        seconds += now() - started;
        for (int i = 0; i < spheres; i++) standing += dBodyGetPosition(bodies[i])[2] > 0;
        dSpaceDestroy(space);
        dWorldDestroy(world);
        free(shape), free(rows), free(commands);
    }
    printf("%.9f %d\n", seconds, standing);
    return 0;
}
